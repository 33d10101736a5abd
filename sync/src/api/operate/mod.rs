//! Operating a running node: backups, and changes to its settings.
