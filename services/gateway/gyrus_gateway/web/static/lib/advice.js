// The gateway's errors and warnings, worded for a page: it has fields and buttons, and no command line.

// A test checks that the services still say each of these.
export const ON_PAGES = {
  "use `force` (--force)": "tick the box below",
  "use `reinstate` (--reinstate)": "tick the box below",
  "`gyrus status` lists them.": "The Repositories page lists them.",
  "Add one with `gyrus index PATH_OR_URL`.": "Add one on the Repositories page.",
  "Name one with `repo` (--repo).": "Choose one.",
  "If it is new, and on a branch or tag, run `gyrus index`.":
    "If it is new, press Update now on the repository's page.",
  "Say which with `gyrus index --name`.": "Give its name.",
  "Use https, with `gyrus credentials set`.": "Use https, with an access token.",
  "`gyrus credentials set` takes a token.": "Give an access token instead.",
  "`gyrus credentials set` stores a token.": "An admin can give it a token, under Settings, Git access.",
  "`forge` (--forge) is github, gitlab or gitea.": "choose it under Forge.",
  "; `gyrus org update --restore-removed` brings it back.": ", and can be restored.",
  "; `gyrus jobs retry` takes it up again.": ". Retry takes it up again.",
  "`gyrus embed` shows what new vectors would cost, and makes them if you agree.":
    "Make vectors, on the repository's page, shows what new ones would cost.",
  "`gyrus report pushes on` makes it yours.": "Switch push review off and on to pay with yours.",
  "; `thorough` sends all.": ", unless it is sent every change.",
  "`gyrus memory thaw ID` brings one back.": "They are in the archive.",
  "`gyrus logs` has the details.": "The server's logs have the details.",
  "`gyrus logs` may say why.": "The server's logs may say why.",
};

// These three commands are the only way to start a local stack, or to get a link or a code.
const COMMAND = "`gyrus (?!up`|open`|login`)[^`]*`";
const POINTERS = [
  [new RegExp(`[;:] ${COMMAND}[^.]*`, "g"), ""],
  [new RegExp(`(?<=\\.) [^.\`]*${COMMAND}[^.]*\\.`, "g"), ""],
  [/ \(--[a-z-]+\)|, as by --[\w -]+/g, ""],
];

export function forPages(text) {
  for (const [inCommands, onPages] of Object.entries(ON_PAGES)) text = text.replaceAll(inCommands, onPages);
  for (const [pointer, replacement] of POINTERS) text = text.replace(pointer, replacement);
  return text;
}
