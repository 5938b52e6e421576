package manifest

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

// Section is a stretch of a file's text. Like kubectl, Gantry cuts a file at each
// --- and reads each section alone, so an alias never reaches into another.
type Section struct {
	File string
	Text []byte
	// LinesBefore is added to the numbers of its lines.
	LinesBefore int

	// indent is added to its columns.
	indent int
}

// Split cuts before each ---, unless only comments and directives precede it.
func (s Section) Split() (sections []Section) {
	current := s
	start, end, lines, hasContent := 0, 0, 0, false
	for line := range bytes.Lines(s.Text) {
		if hasContent && isSeparator(line) {
			current.Text = s.Text[start:end]
			sections = append(sections, current)
			start, current.LinesBefore = end, s.LinesBefore+lines
		}
		if !hasContent {
			trimmed := bytes.TrimSpace(line)
			hasContent = len(trimmed) > 0 && trimmed[0] != '#' && trimmed[0] != '%'
		}
		end += len(line)
		lines++
	}
	current.Text = s.Text[start:]
	return append(sections, current)
}

func isSeparator(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte("---"))
	return found && (len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\r\n"))
}

// Size estimates the fields and items from their punctuation, without the memory that parsing them takes.
func (s Section) Size() (size int) {
	for _, mark := range []string{",", ":", "[", "{", "- ", "-\n", "-\r", "? "} {
		size += bytes.Count(s.Text, []byte(mark))
	}
	return size
}

// Documents returns those that are not empty.
func (s Section) Documents() ([]Document, error) {
	documents, err := s.readYAML()
	// JSON is YAML, except for streams of values and escaped surrogates.
	if IsSyntax(err) {
		if asJSON, ok := s.readJSON(); ok {
			return asJSON, nil
		}
	}
	return documents, err
}

// readYAML keeps no nodes, which take ten times the memory of the values.
func (s Section) readYAML() (documents []Document, _ error) {
	decoder := yaml.NewDecoder(bytes.NewReader(s.Text))
	c := converter{section: s, aliasBudget: min(maxAliasValues, aliasValuesPerByte*len(s.Text))}
	for index := 0; ; index++ {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, s.explainSyntax(err)
		}
		value, err := c.value(root.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if value != nil {
			documents = append(documents, Document{File: s.File, Value: value, source: &source{section: s, index: index}})
		}
	}
}

func (s Section) readJSON() (documents []Document, ok bool) {
	decoder := kjson.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(bytes.TrimPrefix(s.Text, []byte("---"))))
	for {
		var value any
		if err := decoder.Decode(&value); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		documents = append(documents, Document{File: s.File, Value: value})
	}
}

// errorAt takes a line of the section, or 0.
func (s Section) errorAt(line int, message string) *Error {
	return &Error{File: s.File, Line: max(1, s.LinesBefore+max(1, line)), Message: message}
}
