import js from "@eslint/js";

// The type check knows which globals exist.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
