"""A stock python-ndn program. It finds its forwarder through NDN_CLIENT_TRANSPORT."""

import asyncio
import sys
from typing import Any

from Cryptodome.Signature import eddsa
from ndn import app as old_app
from ndn import appv2
from ndn.encoding import Component, Name, parse_data
from ndn.security import DigestSha256Signer, KeychainDigest, verify_ed25519
from ndn.types import InterestTimeout

KEY_COMPONENT = 200
CONTENT = b"from python-ndn"


async def serve(app: Any, prefix: str) -> None:
    """Answers every Interest under the prefix."""

    def answer(name: Any, _parameters: Any, reply: Any, _context: Any) -> None:
        reply(app.make_data(name, CONTENT, DigestSha256Signer()))

    app.attach_handler(prefix, answer)
    print("registered:", await app.register(prefix), flush=True)


async def serve_old(app: Any, prefix: str) -> None:
    """The same with the older API, whose commands have another form."""

    def answer(name: Any, _interest: Any, _parameters: Any) -> None:
        app.put_data(name, CONTENT)

    print("registered:", await app.register(prefix, answer), flush=True)


async def fetch(app: Any, name: str) -> None:
    """Prints the content of the name."""
    _, content, _ = await app.express(name, appv2.pass_all)
    print(bytes(content).decode())
    app.shutdown()


async def follow(app: Any, uri: str) -> None:
    """Prints each version of a feed, once the key in the feed's name has verified it."""
    feed = Name.from_str(uri)
    author = next(it for it in feed if Component.get_type(it) == KEY_COMPONENT)
    key = eddsa.import_public_key(bytes(Component.get_value(author)))
    floor = 0
    while True:
        request = [*feed, Component.from_str("32=after"), Component.from_version(floor)]
        try:
            _, wrapped, _ = await app.express(
                request, appv2.pass_all, can_be_prefix=True, must_be_fresh=True
            )
        except InterestTimeout:
            continue
        name, _, value, signature = parse_data(wrapped)
        if not Name.is_prefix(feed, name) or not verify_ed25519(key, signature):
            sys.exit("the version is forged")
        floor = Component.to_number(name[-1])
        print("verified", floor, bytes(value).decode(), flush=True)


async def main(command: str, name: str) -> None:
    """Runs one command on one name."""
    old = command == "serve-old"
    app = old_app.NDNApp(keychain=KeychainDigest()) if old else appv2.NDNApp()
    run = {"serve": serve, "serve-old": serve_old, "fetch": fetch, "follow": follow}
    await app.main_loop(run[command](app, name))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
