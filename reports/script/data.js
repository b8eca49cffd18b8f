// Reads the data that src/report/html/table.rs embeds. Texts and lists of numbers are stored once and named by index,
// and a list is unpacked only when a view asks for it.

const DATA = JSON.parse(document.getElementById("data").textContent);

/** By their code in the data, which is also their order from worst to best. */
const VERDICTS = ["UNKNOWN", "NO", "MAYBE", "YES"];
const BEST_FIRST = VERDICTS.toReversed();
const VIEWS = ["as_is", "if_fixed"];

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const BASE = DIGITS.length / 2;
const DIGIT_VALUES = new Uint8Array(128);
[...DIGITS].forEach((digit, value) => (DIGIT_VALUES[digit.charCodeAt(0)] = value));

/** A cursor over one packed list. */
class Reader {
  constructor(list) {
    this.packed = DATA.lists[list];
    this.at = 0;
  }

  get done() {
    return this.at >= this.packed.length;
  }

  number() {
    for (let sum = 0, weight = 1; ; weight *= BASE) {
      const digit = DIGIT_VALUES[this.packed.charCodeAt(this.at++)] ?? 0;
      sum += (digit % BASE) * weight;
      if (digit < BASE) return sum;
    }
  }

  flag() {
    return this.number() > 0;
  }

  /** A number that may be absent, in units of 1 / `scale`. */
  optional(scale = 1) {
    const stored = this.number();
    return stored ? (stored - 1) / scale : NOT_KNOWN;
  }

  /** From 0 to 1. */
  share() {
    return this.optional(1000);
  }

  gain() {
    return this.optional(100);
  }

  text() {
    return DATA.texts[this.number()];
  }

  release() {
    return `1.${this.number()}`;
  }

  verdict() {
    return VERDICTS[this.number()];
  }

  /** Reads a count, and then that many items. */
  counted(read) {
    return Array.from({ length: this.number() }, () => read(this));
  }

  /** Reads items up to the end of the list. */
  rest(read) {
    const items = [];
    while (!this.done) items.push(read(this));
    return items;
  }
}

const unpack = (list, read) => new Reader(list).rest(read);
const textsOf = (list) => unpack(list, (reader) => reader.text());

/** Remembers what a function of one argument, or of none, returned. */
function memoised(compute) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

/** Stands for what a run of zooscan 0.1.0 lacks. */
const NOT_KNOWN = null;
const UNKNOWN = { verdict: "UNKNOWN", nodes: 0, supported: 0, partitions: 0, work: NOT_KNOWN, gain: NOT_KNOWN };

/** The figures with which every placement starts. */
function readStanding(reader) {
  if (reader.done) return UNKNOWN;
  const standing = {
    verdict: reader.verdict(),
    nodes: reader.number(),
    supported: reader.number(),
    partitions: reader.number(),
    work: reader.share(),
    gain: reader.gain(),
    failure: reader.text(),
    refusal: reader.text(),
  };
  // A model that loads at the basic level has a refusal, but no failure, and keeps its figures.
  standing.isRefused = Boolean(standing.refusal) && standing.refusal === standing.failure;
  return standing;
}

const standingOf = memoised((list) => readStanding(new Reader(list)));
const coverageOf = ({ supported, nodes }) => (nodes ? supported / nodes : null);
const rankOf = ({ verdict }) => VERDICTS.indexOf(verdict);

/** Whether the release loads the model and the provider then fails on it. */
const providerFails = ({ failure, isRefused }) => Boolean(failure) && !isRefused;
