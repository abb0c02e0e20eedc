// Which differences between two descriptions of a surface break a program written against the first.
//
// A description maps each part (a tool, a route, a command, an interface) to its sections, and a section maps names to
// entries. `RULES` says how each section may change. An entry of `takes` or `gives` is a field: see schema.js.
import { isDeepStrictEqual as same } from "node:util";

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];
const DEMANDS = ["required", "pattern", "format", "uniqueItems", "closed"];
/** Once a field has one of these, it keeps it. */
const HABITS = ["default", "variable", "repeats"];

const types = (field) => field.type.split("|");

/** Whether `wide` allows everything that `narrow` does. */
function covers(wide, narrow) {
  const allowed = (type) => types(wide).includes(type) || (type === "integer" && types(wide).includes("number"));
  const holds = (name, test) => wide[name] === undefined || (narrow[name] !== undefined && test(wide[name], narrow[name]));
  return (
    holds("type", () => types(narrow).every(allowed)) &&
    holds("values", (ours, theirs) => theirs.every((value) => ours.some((our) => same(our, value)))) &&
    LOWER_BOUNDS.every((name) => holds(name, (ours, theirs) => ours <= theirs)) &&
    UPPER_BOUNDS.every((name) => holds(name, (ours, theirs) => ours >= theirs)) &&
    DEMANDS.every((name) => holds(name, same))
  );
}

const keepsHabits = (was, now) => HABITS.every((name) => was[name] === undefined || same(was[name], now[name]));

/** The field around the one at `path`. A path with nothing around it is part of every call. */
function parent(path, fields) {
  const outer = path.replace(/(\[\]|\.[^.[]*)$/, "");
  return outer === path ? {} : fields[outer];
}

function mayTake(field, path, before) {
  const outer = parent(path, before);
  // No earlier caller sends the field that this one is in.
  if (!outer) return true;
  const constrainsEveryMember = /(\[\]|\.\*)$/.test(path) && /array|object/.test(outer.type ?? "array");
  return !field.required && !constrainsEveryMember;
}

const always = () => true;
const never = () => false;

const RULES = {
  /** What a caller sends. */
  takes: { gain: mayTake, lose: never, change: (was, now) => covers(now, was) && keepsHabits(was, now) },
  /** What a caller reads. */
  gives: { gain: (_, path, before) => !parent(path, before)?.closed, lose: never, change: covers },
  /** What a caller relies on to the letter. */
  has: { gain: always, lose: never, change: never },
  /** What a host must supply. */
  needs: { gain: never, lose: always, change: never },
  /** What cannot change at all. */
  is: { gain: never, lose: never, change: never },
};

const names = (...objects) => new Set(objects.flatMap((object) => Object.keys(object)));

/** Gives `{breaking, compatible}`: a sentence for each difference. */
export function compare(promised, actual) {
  const found = { breaking: [], compatible: [] };
  const note = (isAllowed, sentence) => found[isAllowed ? "compatible" : "breaking"].push(sentence);

  function compareSection(place, rule, before = {}, after = {}) {
    for (const name of names(before, after)) {
      const [was, now] = [before[name], after[name]];
      if (was === undefined) note(rule.gain(now, name, before), `${place} ${name}: new, as ${JSON.stringify(now)}`);
      else if (now === undefined) note(rule.lose(), `${place} ${name}: gone`);
      else if (!same(was, now)) {
        note(rule.change(was, now), `${place} ${name}: was ${JSON.stringify(was)}, now ${JSON.stringify(now)}`);
      }
    }
  }

  for (const part of names(promised, actual)) {
    const [was, now] = [promised[part], actual[part]];
    if (!was) note(true, `${part}: new`);
    else if (!now) note(false, `${part}: gone`);
    else for (const section of names(was, now)) compareSection(`${part} ${section}`, RULES[section], was[section], now[section]);
  }
  return found;
}
