(Decl (FnProto function: (_) @name) (Block (Statement (AssignExpr (ErrorUnionExpr (SuffixExpr (ContainerDecl) @body)))))) @struct
(Decl (FnProto function: (_) @name) (Block)) @function
(Decl (FnProto function: (_) @name)) @prototype
(Decl (VarDecl (ErrorUnionExpr (SuffixExpr (BUILTINIDENTIFIER) @_f))) (#eq? @_f "@import")) @skip
(Decl (VarDecl . (IDENTIFIER) @name (ErrorUnionExpr (SuffixExpr (ContainerDecl (ContainerDeclType) @_f) @body))) (#match? @_f "^enum")) @enum
(Decl (VarDecl . (IDENTIFIER) @name (ErrorUnionExpr (SuffixExpr (ContainerDecl) @body)))) @struct
(Decl (VarDecl . (IDENTIFIER) @name (ErrorUnionExpr (SuffixExpr (ErrorSetDecl))))) @enum
(Decl (VarDecl "const" . (IDENTIFIER) @name)) @constant
(Decl (VarDecl . (IDENTIFIER) @name)) @variable
(TestDecl [(STRINGLITERALSINGLE) (IDENTIFIER)] @name) @test
