// WAVE, the text in which `wasmtime run --invoke` takes and prints component values.

const ENUM_FIELDS = ["mode", "kind"];
const ESCAPES = { n: "\n", r: "\r", t: "\t" };

/** Absent fields are left out, and `some` is implied. */
export function toWave(value, field) {
  if (Array.isArray(value)) return `[${value.map((item) => toWave(item)).join(", ")}]`;
  if (typeof value === "object") {
    const fields = Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([name, item]) => `${name.replace(/[A-Z]/g, "-$&").toLowerCase()}: ${toWave(item, name)}`);
    return `{${fields.join(", ") || ":"}}`;
  }
  if (typeof value !== "string" || ENUM_FIELDS.includes(field)) return String(value);
  return `"${value.replace(/["\\\p{Cc}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`)}"`;
}

/** Gives the values that jco would, with a result as `{ ok }` or `{ err }`. */
export function fromWave(text) {
  const tokens = text.match(/"(?:[^"\\]|\\.)*"|[\w%.+-]+|[[\]{}()]/g);
  const until = (closer, item) => {
    const items = [];
    while (tokens[0] !== closer) items.push(item());
    tokens.shift();
    return items;
  };
  const label = () => tokens.shift().replace("%", "").replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  const unescape = (_, hex, other) => (hex ? String.fromCodePoint(parseInt(hex, 16)) : (ESCAPES[other] ?? other));

  function value() {
    const token = tokens.shift();
    if (token === "[") return until("]", value);
    if (token === "{") return Object.fromEntries(until("}", () => [label(), value()]));
    if (token.startsWith('"')) return token.slice(1, -1).replace(/\\(?:u\{(\w+)\}|(.))/g, unescape);
    if (tokens[0] === "(") {
      tokens.shift();
      const [payload] = until(")", value);
      return token === "some" ? payload : { [token]: payload };
    }
    if (token === "none") return undefined;
    return /^(true|false|-?\d.*)$/.test(token) ? JSON.parse(token) : token;
  }
  return value();
}
