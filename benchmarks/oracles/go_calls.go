// Prints where each call in a checkout leads, according to go/types, which is what gopls asks.
// Only the standard library and the checkout's own module are read, so a call on another module's value is unknown.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

type call struct {
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Targets [][]any `json:"targets"`
}

type checker struct {
	root, module string
	files        *token.FileSet
	standard     types.Importer
	packages     map[string]*types.Package
	calls        []call
}

func (c *checker) Import(path string) (*types.Package, error) {
	if !strings.Contains(strings.Split(path, "/")[0], ".") {
		return c.standard.Import(path)
	}
	if !strings.HasPrefix(path+"/", c.module+"/") {
		return nil, fs.ErrNotExist
	}
	if c.packages[path] == nil {
		found, _ := build.ImportDir(filepath.Join(c.root, strings.TrimPrefix(path, c.module)), 0)
		c.packages[path], _, _ = c.check(path, found.Dir, found.GoFiles)
	}
	return c.packages[path], nil
}

func (c *checker) check(path, folder string, names []string) (*types.Package, []*ast.File, *types.Info) {
	var files []*ast.File
	for _, name := range names {
		if file, _ := parser.ParseFile(c.files, filepath.Join(folder, name), nil, 0); file != nil {
			files = append(files, file)
		}
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	checked, _ := (&types.Config{Importer: c, Error: func(error) {}}).Check(path, c.files, files, info)
	return checked, files, info
}

func (c *checker) place(position token.Pos) (string, int) {
	found := c.files.PositionFor(position, false)
	file, _ := filepath.Rel(c.root, found.Filename)
	return file, found.Line
}

func nameIn(callee ast.Expr) *ast.Ident {
	switch callee := ast.Unparen(callee).(type) {
	case *ast.Ident:
		return callee
	case *ast.SelectorExpr:
		return callee.Sel
	case *ast.IndexExpr:
		return nameIn(callee.X)
	case *ast.IndexListExpr:
		return nameIn(callee.X)
	}
	return nil
}

func (c *checker) collect(folder string, names []string) {
	_, files, info := c.check(c.module+strings.TrimPrefix(folder, c.root), folder, names)
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if expression, ok := node.(*ast.CallExpr); ok && nameIn(expression.Fun) != nil {
				name, found := nameIn(expression.Fun), call{}
				found.File, found.Line = c.place(name.Pos())
				if object := info.Uses[name]; object != nil {
					file, line := c.place(object.Pos())
					found.Targets = [][]any{{file, line, object.Name()}}
				}
				c.calls = append(c.calls, found)
			}
		}
	}
}

func main() {
	build.Default.CgoEnabled = false
	manifest, _ := os.ReadFile(filepath.Join(os.Args[1], "go.mod"))
	module := regexp.MustCompile(`(?m)^module (\S+)`).FindSubmatch(manifest)[1]
	files := token.NewFileSet()
	c := &checker{os.Args[1], string(module), files, importer.ForCompiler(files, "source", nil), map[string]*types.Package{}, nil}
	filepath.WalkDir(c.root, func(folder string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if entry.IsDir() {
			found, _ := build.ImportDir(folder, 0)
			c.collect(folder, append(found.GoFiles, found.TestGoFiles...))
			c.collect(folder, found.XTestGoFiles)
		}
		return nil
	})
	json.NewEncoder(os.Stdout).Encode(c.calls)
}
