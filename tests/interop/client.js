// A stock NDNts program. It finds its forwarder through NDN_CLIENT_TRANSPORT.

import console from "node:console";
import process from "node:process";
import { URL } from "node:url";

import { consume, produce } from "@ndn/endpoint";
import { enableNfdPrefixReg, invoke } from "@ndn/nfdmgmt";
import { TcpTransport, UnixTransport } from "@ndn/node-transport";
import { Data, Name } from "@ndn/packet";
import { SvSync } from "@ndn/svs";
import { fromUtf8, toUtf8 } from "@ndn/util";
import { WsTransport } from "@ndn/ws-transport";

/**
 * Answers every Interest under `prefix`.
 * @param {string} prefix
 */
async function serve(prefix) {
  produce(prefix, async (interest) => new Data(interest.name, toUtf8("from NDNts")));
}

/**
 * Prints the content of `name`.
 * @param {string} name
 */
async function fetch(name) {
  console.log(fromUtf8((await consume(name)).content));
  process.exit();
}

/**
 * Prints the status with which a forwarder on another machine answers a registration of `prefix`.
 * @param {string} prefix
 */
async function register(prefix) {
  const options = { prefix: new Name("/localhop/nfd") };
  const { statusCode } = await invoke("rib/register", { name: new Name(prefix) }, options);
  console.log(`status ${statusCode}`);
  process.exit();
}

/**
 * Joins a State Vector Sync group at `sequence`, and prints the sum over all members as it grows.
 * @param {string} group
 * @param {string} sequence
 */
async function sync(group, sequence) {
  const name = new Name(group);
  const strategy = new Name("/localhost/nfd/strategy/multicast");
  const { statusCode } = await invoke("strategy-choice/set", { name, strategy });
  if (statusCode !== 200) {
    throw new Error(`setting the strategy gave status ${statusCode}`);
  }
  const member = await SvSync.create({ syncPrefix: name, periodicTimeout: 500 });
  let sum = Number(sequence);
  member.addEventListener("update", (update) => {
    sum += update.count;
    console.log(`sum ${sum}`);
  });
  member.add(`/member/${sequence}`).seqNum = Number(sequence);
}

/**
 * Opens a face to the forwarder at `url`.
 * @param {URL} url
 */
function connect({ protocol, pathname, hostname, port, href }) {
  switch (protocol) {
    case "unix:":
      return UnixTransport.createFace({}, pathname);
    case "ws:":
      return WsTransport.createFace({}, href);
    default:
      return TcpTransport.createFace({}, hostname, Number(port));
  }
}

const face = await connect(new URL(process.env.NDN_CLIENT_TRANSPORT ?? ""));
enableNfdPrefixReg(face);

/** @type {Record<string, (...words: string[]) => Promise<void>>} */
const commands = { serve, fetch, register, sync };
const [command, ...words] = process.argv.slice(2);
await commands[command](...words);
