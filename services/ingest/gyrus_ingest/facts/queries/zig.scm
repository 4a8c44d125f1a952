; The grammar puts each step of `a.b(c)` after the one before.
(SuffixExpr variable_type_function: (IDENTIFIER) @name)

(SuffixExpr (BUILTINIDENTIFIER) @_f . (FnCallArguments (_ (SuffixExpr (STRINGLITERALSINGLE) @source))) @require (#eq? @_f "@import"))
(SuffixExpr (BUILTINIDENTIFIER) @_f . (FnCallArguments) @this_class (#eq? @_f "@This"))

(VarDecl . (IDENTIFIER) @target (ErrorUnionExpr (SuffixExpr (ContainerDecl) @class)))
(Decl (FnProto function: (_) @target) (Block (Statement (AssignExpr (ErrorUnionExpr (SuffixExpr (ContainerDecl))))))) @class
(Decl (FnProto function: (_) @target (ErrorUnionExpr)? @type .)) @function
(TestDecl) @function
(Block) @block

(ParamDecl parameter: (_) @target (ParamType) @type) @parameter
(VarDecl . (IDENTIFIER) @target "=" . (_) @value (#not-match? @value "^(extern |packed )?(struct|enum|union|opaque)\\b")) @variable
(VarDecl . (IDENTIFIER) @target ":" (ErrorUnionExpr) @type . "=") @variable
(ContainerField field_member: (_) @target . (PrefixTypeOp)* . (ErrorUnionExpr) @type) @variable
[(PtrListPayload variable: (_) @target) (PtrPayload variable: (_) @target) (Payload variable: (_) @target)] @variable

(SuffixExpr (_) @object . (FieldOrFnCall field_access: (_) @field) @member)
(SuffixExpr (_) @object . (FieldOrFnCall function_call: (_) @member))
(FieldOrFnCall function_call: (_) @callee (FnCallArguments) @arguments) @call
(SuffixExpr (IDENTIFIER) @callee . (FnCallArguments) @arguments @call)
(_ (ErrorUnionExpr) @type @cast . (InitList))
[(SuffixExpr (_) @value .) (ErrorUnionExpr (SuffixExpr) @value) (ParamType (ErrorUnionExpr) @value) (UnaryExpr left: (_) @value)] @either
