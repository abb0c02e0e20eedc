// Describes the command line from what clap prints for `-h`. Hidden commands and flags are not promised.

/** Each row of the help's tables, with its wrapped lines joined. */
function rows(help) {
  return help.split("\n\n").flatMap((block) => {
    const [heading, ...lines] = block.replace(/\n {7,}/g, "  ").split("\n");
    if (!/^(Commands|Arguments|.*[Oo]ptions):$/.test(heading)) return [];
    return lines.filter(Boolean).map((line) => {
      const [term, ...prose] = line.trim().split(/ {2,}/);
      return { heading, term, prose: prose.join(" ") };
    });
  });
}

/** What stands in a row's `[label: …]`. */
const remark = (prose, label) => new RegExp(`\\[${label}: ([^\\]]*)\\]`).exec(prose)?.[1];

function field({ term, prose }, { type, required, repeats }) {
  const [values, fallback, variable] = ["possible values", "default", "env"].map((label) => remark(prose, label));
  return {
    type,
    ...(required && { required }),
    ...((repeats || term.endsWith("...")) && { repeats: true }),
    ...(values && { values: values.split(", ").sort() }),
    // A default of several words is an explanation, which may be reworded.
    ...(fallback && !fallback.includes(" ") && { default: fallback }),
    ...(variable && { variable: variable.split("=")[0] }),
  };
}

/** `repeatable` names the flags that can be given several times. Only the program itself lists the global ones. */
export function describeCommand(help, repeatable = []) {
  const [usage] = /^Usage: .*/m.exec(help);
  const isProgram = /^Usage: \S+ [[<]/.test(usage);
  const bare = usage.replace(/ <[^<>|]*>(\.\.\.)?/g, "");
  const takes = {};
  const positions = [];
  for (const row of rows(help)) {
    const { heading, term, prose } = row;
    if (heading === "Arguments:") {
      positions.push(/[\w-]+/.exec(term)[0]);
      takes[`argument ${positions.length}`] = field(row, { type: "value", required: term.startsWith("<") });
    } else if (heading !== "Commands:" && (isProgram || (heading !== "Global options:" && term !== "-h, --help"))) {
      const spellings = `${term} ${remark(prose, "alias(?:es)?") ?? ""}`.match(/(?<!\S)--?[\w-]+/g);
      const type = term.includes("[") ? "flag|value" : term.includes("<") ? "value" : "flag";
      for (const name of spellings) {
        takes[name] = field(row, { type, required: bare.split(" ").includes(name), repeats: repeatable.includes(name) });
      }
    }
  }
  [...bare.matchAll(/<(\S+\|\S+)>/g)].forEach(([, group], index) => {
    const members = group.split("|").map((name) => (positions.includes(name) ? `argument ${positions.indexOf(name) + 1}` : name));
    takes[`choice ${index + 1}`] = { required: true, values: members.sort() };
  });
  return { takes };
}

/** The help does not say which flags can be repeated, but the zsh completions star them. */
function repeatableFlags(completions, command) {
  const [, specification = ""] = completions.split(command ? `(${command})\n_arguments` : /^ *_arguments "/m);
  return specification.split("&& ret=0")[0].match(/(?<=^'\*)--?[\w-]+/gm) ?? [];
}

/** `helpOf` gives the help of the command that some words name. */
export function describeCommands(helpOf, completions, words = []) {
  const help = helpOf(words);
  const commands = rows(help).filter(({ heading, term }) => heading === "Commands:" && term !== "help");
  return Object.assign(
    { [["memorandum", ...words].join(" ")]: describeCommand(help, repeatableFlags(completions, words.at(-1))) },
    ...commands.map(({ term }) => describeCommands(helpOf, completions, [...words, term])),
  );
}

/** A variable without a flag is in no help, so the manual's tables are what promises it. */
export function describeVariables(markdown) {
  const names = markdown.match(/^\|.*/gm).flatMap((row) => row.match(/(?<=`)[A-Z]+(_[A-Z]+)+(?=`)/g) ?? []);
  return { environment: { takes: Object.fromEntries(names.map((name) => [name, {}])) } };
}
