// Cuts source into tokens, line by line. It knows each language's comments and strings, and one pool of keywords.

const MAX_CHARS = 600_000;

const KEYWORDS = new Set(
  `abstract and as assert async await begin break case catch class const constexpr continue crate def default defer del
  delete do done elif else elseif elsif end endif endforeach endfunction enum esac except export extends extern fi final
  finally fn for foreach from fun func function go goto if impl implements import in inline instanceof interface is
  lambda let local macro match mod module mut namespace new not of or override package pass private protected pub public
  raise range readonly register require rescue return select sizeof static struct super switch template then throw throws
  trait try type typedef typeof union unless unsafe until use using val var virtual volatile when where while with yield
  bool boolean char double float int long short signed unsigned void`.split(/\s+/),
);
const CONSTANTS = new Set("true false null nil undefined self this True False None NULL nullptr".split(" "));

const BLOCK = /\/\*[^]*?(?:\*\/|$(?![^]))/;
const SLASHES = /\/\/.*/;
const HASH = /(?<![^\s;])#.*/;
const DOUBLE = /"(?:[^"\\\n]|\\[^])*"/;
const SINGLE = /(?<![\w&<])[rbf]{0,2}'(?:[^'\\\n]|\\.)*'/;
const TRIPLE = /"""[^]*?"""|'''[^]*?'''/;
const BACKTICK = /`(?:[^`\\]|\\[^])*`/;
const DIRECTIVE = /^[ \t]*#[ \t]*\w+/;
const DECORATOR = /^[ \t]*@[\w.]+/;

// A language is its extensions and file names, and the patterns of each kind of token.
const LANGUAGES = [
  ["c h cc cpp cxx hh hpp cs m mm s", { comment: [BLOCK, SLASHES], string: [DOUBLE, SINGLE], meta: [DIRECTIVE] }],
  ["js jsx mjs cjs ts tsx mts go vue svelte", { comment: [BLOCK, SLASHES], string: [DOUBLE, SINGLE, BACKTICK] }],
  [
    "java kt kts scala swift rs php dart zig proto groovy gradle json jsonc scss",
    { comment: [BLOCK, SLASHES], string: [TRIPLE, DOUBLE, SINGLE], meta: [DECORATOR] },
  ],
  ["py pyi bzl", { comment: [HASH], string: [TRIPLE, DOUBLE, SINGLE], meta: [DECORATOR] }],
  ["sh bash zsh rb pl cmake cmakelists.txt tf hcl ex exs r", { comment: [HASH], string: [DOUBLE, SINGLE] }],
  ["yml yaml toml ini cfg mk am makefile dockerfile", { comment: [HASH], string: [DOUBLE, SINGLE] }, "plain"],
  ["m4 ac", { comment: [HASH, /\bdnl\b.*/], string: [DOUBLE] }],
  ["sql lua hs", { comment: [/--.*/, BLOCK], string: [DOUBLE, SINGLE] }],
  ["css", { comment: [BLOCK], string: [DOUBLE, SINGLE] }, "plain"],
  ["html xml svg", { comment: [/<!--[^]*?(?:-->|$(?![^]))/], string: [DOUBLE], keyword: [/<\/?[\w:-]+/] }, "plain"],
  ["md", { keyword: [/^#{1,6} .*/], string: [/`[^`\n]+`/] }, "plain"],
];
const FENCE_NAMES = {
  python: "py",
  javascript: "js",
  typescript: "ts",
  rust: "rs",
  shell: "sh",
  ruby: "rb",
  "c++": "cpp",
};
const WORDS = { number: [/\b\d[\w.]*/], word: [/[A-Za-z_$\xc0-\u1fff][\w$\xc0-\u1fff]*/] };

const LEXERS = new Map(
  LANGUAGES.flatMap(([names, kinds, plain]) => {
    const groups = Object.entries({ ...kinds, ...(!plain && WORDS) }).map(
      ([kind, patterns]) => `(?<${kind}>${patterns.map((pattern) => pattern.source).join("|")})`,
    );
    const lexer = new RegExp(groups.join("|"), "gm");
    return names.split(" ").map((name) => [name, lexer]);
  }),
);

/** For each line, its [kind, text] pairs. `file` is a path, or the name after a Markdown fence. */
export function highlight(text, file = "") {
  const name = file.split("/").pop().toLowerCase();
  const lexer = LEXERS.get(name) ?? LEXERS.get(FENCE_NAMES[name] ?? name.replace(/\.in$/, "").split(".").pop());
  const lines = [[]];
  const add = (kind, part) =>
    part.split("\n").forEach((piece, index) => {
      if (index) lines.push([]);
      if (piece) lines.at(-1).push([kind, piece]);
    });
  let done = 0;
  // The patterns can take quadratic time within a line, so minified text stays plain.
  const isTame = text.length <= MAX_CHARS && text.split("\n").every((line) => line.length < 5000);
  for (const token of lexer && isTame ? text.matchAll(lexer) : []) {
    const kind = kindOf(token, text);
    if (!kind) continue;
    add(null, text.slice(done, token.index));
    add(kind, token[0]);
    done = token.index + token[0].length;
  }
  add(null, text.slice(done));
  return lines;
}

function kindOf({ groups, index }, text) {
  const { word } = groups;
  if (!word) return Object.keys(groups).find((kind) => groups[kind] !== undefined);
  if (KEYWORDS.has(word) && text[index - 1] !== ".") return "keyword";
  if (text[index + word.length] === "(") return "call";
  return CONSTANTS.has(word) || /^[A-Z][A-Z\d_]{2,}$/.test(word) ? "number" : null;
}
