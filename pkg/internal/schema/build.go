package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// documentURL is absolute, so that no reference resolves against the working directory.
const documentURL = "gantry://template/schema"

var (
	errOutside = errors.New("refers to a schema outside the document, and nothing is loaded from there; write it in place")
	errLoop    = errors.New("has a $ref that leads back to itself without passing through a property or an item; break the loop")
)

// entry is a node that was compiled in its own right.
type entry struct {
	node
	schema *jsonschema.Schema
}

// build compiles the root, each default's node and each definition. The
// library alone would skip definitions that nothing refers to.
func build(nodes []node) (entries []entry, found []finding.Finding) {
	root := nodes[0]
	defer func() {
		if recover() != nil { // it trusts what its metaschemas do not cover
			entries = nil
			found = broken(root.path, "does not compile; check the types of its keywords")
		}
	}()
	compiler := newCompiler()
	encoded, err := json.Marshal(root.fields)
	if err == nil {
		err = compiler.AddResource(documentURL, bytes.NewReader(encoded))
	}
	if err != nil {
		return nil, explainCompileError(err, root)
	}
	for _, n := range nodes {
		if _, hasDefault := n.fields["default"]; !hasDefault && !slices.Contains([]string{"", "definitions", "$defs"}, n.keyword) {
			continue
		}
		schema, err := compiler.Compile(documentURL + "#" + n.pointer)
		if err != nil {
			return nil, explainCompileError(err, root)
		}
		entries = append(entries, entry{node: n, schema: schema})
	}
	return entries, nil
}

func newCompiler() *jsonschema.Compiler {
	c := jsonschema.NewCompiler()
	c.Draft = jsonschema.Draft7
	c.LoadURL = func(string) (io.ReadCloser, error) { return nil, errOutside }
	c.AssertFormat = true
	c.Formats = formats
	// bobrapet does not look inside encoded content.
	c.Decoders["base64"] = func(text string) ([]byte, error) { return []byte(text), nil }
	c.MediaTypes["application/json"] = func([]byte) error { return nil }
	return c
}

func explainCompileError(err error, root node) []finding.Finding {
	var invalid *jsonschema.ValidationError
	switch {
	case errors.As(err, &invalid):
		var found []finding.Finding
		for _, leaf := range deepest(invalid) {
			_, path, _ := follow(root.fields, root.path, leaf.InstanceLocation)
			found = append(found, broken(path, "is not valid JSON Schema: %s", leaf.Message)...)
		}
		return found
	case errors.Is(err, errOutside):
		return broken(root.path, "%v", errOutside)
	case errors.As(err, new(jsonschema.InfiniteLoopError)):
		return broken(root.path, "%v", errLoop)
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return broken(root.path, "does not compile: %s", strings.NewReplacer(documentURL, "", "jsonschema: ", "").Replace(err.Error()))
}

// deepest returns the leaves of an error. Of the branches of an anyOf it takes
// the one that got furthest into the value, which is the one that was meant.
func deepest(err *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(err.Causes) == 0 {
		return []*jsonschema.ValidationError{err}
	}
	var leaves []*jsonschema.ValidationError
	for _, cause := range err.Causes {
		switch branch := deepest(cause); {
		case err.Message != "anyOf failed":
			leaves = append(leaves, branch...)
		case leaves == nil || len(branch[0].InstanceLocation) > len(leaves[0].InstanceLocation):
			leaves = branch
		}
	}
	return leaves
}
