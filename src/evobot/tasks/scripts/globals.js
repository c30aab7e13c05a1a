// The globals that a script sees: printing, and nothing that differs from one run to the next.

// A script may replace any built-in, so those that our reports rely on are kept from the start.
const { Date: RealDate, Error, Float64Array, Number, Proxy, String, Uint8Array } = globalThis;
const { parse, stringify } = JSON;
const { abs, imul, sqrt } = Math;
const { fromBase64 } = Uint8Array;
const evaluateGlobally = eval;
const slice = Function.prototype.call.bind(String.prototype.slice);

/** A misuse of the scenario API. It is shown without the name of its class. */
class Misuse extends Error {
  toString() {
    return this.message;
  }
}

function shown(value) {
  return slice(typeof value === "string" ? stringify(value) : String(value), 0, 60);
}

let lastMiss = null;

/** The prototype of our objects. QuickJS says only "not a function", so this notes which it was. */
const NOTES_MISSES = new Proxy({}, {
  __proto__: null,
  get(inherited, name, owner) {
    if (typeof name === "string" && !(name in inherited)) lastMiss = { name, owner };
    return inherited[name];
  },
});

function describeLastMiss() {
  const { name, owner } = lastMiss;
  const methods = Object.keys(owner).filter((key) => typeof owner[key] === "function");
  return { __proto__: null, name, methods: `${methods.join(" ")}` };
}

/** Defines `print` and `console.log`; returns a function that takes what they have printed. */
function installPrinting(room) {
  let printed = "";
  function print(...values) {
    if (room <= 0) return;
    const line = `${values.map(String).join(" ")}\n`;
    printed += line.length < room ? line : `${slice(line, 0, room)}\n[the rest is not shown]\n`;
    room -= line.length;
  }
  globalThis.print = print;
  globalThis.console = { __proto__: NOTES_MISSES, log: print };
  return () => {
    const taken = printed;
    printed = "";
    return taken;
  };
}

/** Replaces `Math.random` with Blackman and Vigna's xoshiro128**, from four 32-bit words. */
function installRandom([a, b, c, d]) {
  const rotated = (word, bits) => (word << bits) | (word >>> (32 - bits));
  Math.random = () => {
    const word = imul(rotated(imul(b, 5), 7), 9);
    const shifted = b << 9;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = rotated(d, 11);
    return (word >>> 0) / 2 ** 32;
  };
}

/** Makes it always the start of 1970. */
function stopClocks() {
  RealDate.now = () => 0;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    __proto__: null,
    apply: () => String(new RealDate(0)),
    construct: (_, given) => (given.length ? new RealDate(...given) : new RealDate(0)),
  });
  delete globalThis.performance;
  delete globalThis.Atomics;
}
