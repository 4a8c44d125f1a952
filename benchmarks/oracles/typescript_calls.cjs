// Prints where each call in a checkout leads, according to the TypeScript compiler.

const path = require("node:path");
const ts = require("typescript");

const root = process.argv[2];
const config = ts.readConfigFile(path.join(root, "tsconfig.json"), ts.sys.readFile).config ?? {};
const options = {
  ...ts.parseJsonConfigFileContent(config, ts.sys, root).options,
  ...{ target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler },
  ...{ jsx: ts.JsxEmit.Preserve, allowImportingTsExtensions: true, noEmit: true },
};
const files = ts.sys.readDirectory(root, [".ts", ".tsx", ".mts"], ["**/node_modules"]);
const program = ts.createProgram(files, options);
const checker = program.getTypeChecker();

const lineOf = (node) => node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;
const fileOf = (node) => path.relative(root, node.getSourceFile().fileName);

function calleeOf(node) {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) return node.expression;
  if (ts.isTaggedTemplateExpression(node)) return node.tag;
  if (ts.isJsxOpeningLikeElement(node) && /^[A-Z]|\./.test(node.tagName.getText())) return node.tagName;
  return null;
}

function nameIn(callee) {
  while (ts.isParenthesizedExpression(callee) || ts.isNonNullExpression(callee)) callee = callee.expression;
  if (ts.isPropertyAccessExpression(callee)) return callee.name;
  return ts.isIdentifier(callee) || callee.kind === ts.SyntaxKind.SuperKeyword ? callee : null;
}

function targetsOf(call, name) {
  let symbol = checker.getSymbolAtLocation(name);
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  if (!symbol?.declarations?.length) return null;
  const isSuper = name.kind === ts.SyntaxKind.SuperKeyword;
  const found = isSuper ? [] : [...symbol.declarations];
  // A constructor runs too, and so does the function that a variable is another name for.
  const isAlias = found.some((each) => ts.isBindingElement(each) || ts.isShorthandPropertyAssignment(each) || isNamed(each));
  if (isSuper || ts.isNewExpression(call) || isAlias) {
    const signature = checker.getResolvedSignature(call)?.declaration;
    if (signature) found.push(ts.isArrowFunction(signature) || ts.isFunctionExpression(signature) ? signature.parent : signature);
  }
  return found.map((each) => {
    const name = ts.isConstructorDeclaration(each) ? "constructor" : (each.name?.getText() ?? "default");
    return [fileOf(each), lineOf(each.name ?? each), name];
  });
}

function isNamed(declaration) {
  const value = ts.isExportAssignment(declaration) ? declaration.expression : declaration.initializer;
  return Boolean(value) && (ts.isIdentifier(value) || ts.isPropertyAccessExpression(value));
}

const calls = [];
function visit(node) {
  const callee = calleeOf(node);
  const name = callee && nameIn(callee);
  if (name) calls.push({ file: fileOf(node), line: lineOf(name), targets: targetsOf(node, name) });
  ts.forEachChild(node, visit);
}
for (const file of files) visit(program.getSourceFile(file));
process.stdout.write(JSON.stringify(calls));
