package manifest

import (
	"fmt"
	"maps"
	"math"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	maxAliasValues = 500_000
	// aliasValuesPerByte keeps many small documents from each taking the whole of that.
	aliasValuesPerByte = 50
	maxDepth           = 200
)

// yaml11Booleans are the words that kubectl, which reads YAML 1.1, takes for booleans.
var yaml11Booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// converter turns YAML nodes into JSON values as Kubernetes decodes them.
type converter struct {
	section     Section
	aliasBudget int
	alias       *yaml.Node // the outermost one that is being expanded
}

func (c *converter) fault(node *yaml.Node, format string, args ...any) error {
	return c.section.errorAt(node.Line, fmt.Sprintf(format, args...))
}

func (c *converter) value(node *yaml.Node, depth int) (any, error) {
	if c.alias != nil {
		c.aliasBudget -= 1 + len(node.Value)/16
		if c.aliasBudget < 0 {
			return nil, c.fault(c.alias, "aliases expand past the limit of %d values, or %d for each byte; use fewer", maxAliasValues, aliasValuesPerByte)
		}
	}
	if depth > maxDepth {
		return nil, c.fault(node, "is nested deeper than the limit of %d levels, or an anchor contains itself", maxDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		if c.alias == nil {
			c.alias = node
			defer func() { c.alias = nil }()
		}
		return c.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return c.mapping(node, depth)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			items[i], err = c.value(item, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return c.scalar(node)
	}
}

func (c *converter) mapping(node *yaml.Node, depth int) (any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	lines := make(map[string]int, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		if keyNode.Kind == yaml.MappingNode || keyNode.Kind == yaml.SequenceNode {
			return nil, c.fault(keyNode, unrendered) // {{ x }} parses as a map whose key is a map
		}
		value, err := c.value(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if keyNode.ShortTag() == "!!merge" {
			if err := c.merge(fields, value, keyNode); err != nil {
				return nil, err
			}
			continue
		}
		name, err := c.value(keyNode, depth+1)
		if err != nil {
			return nil, err
		}
		key := fmt.Sprint(name)
		if first, repeated := lines[key]; repeated {
			return nil, c.fault(keyNode, "duplicate key %s, first set on line %d; remove one, or put --- between two objects", finding.Quote(key), first)
		}
		fields[key], lines[key] = value, c.section.LinesBefore+keyNode.Line
	}
	return fields, nil
}

// merge applies a << key where it stands, as kubectl does: it replaces the keys
// above it, and of several maps the first wins.
func (c *converter) merge(into map[string]any, value any, key *yaml.Node) error {
	sources, ok := value.([]any)
	if !ok {
		sources = []any{value}
	}
	for i := len(sources) - 1; i >= 0; i-- {
		source, ok := sources[i].(map[string]any)
		if !ok {
			return c.fault(key, "<< merges only maps; point it at the anchor of one")
		}
		maps.Copy(into, source)
	}
	return nil
}

func (c *converter) scalar(node *yaml.Node) (any, error) {
	if truth, ok := yaml11Booleans[node.Value]; ok && node.Style == 0 {
		return truth, nil
	}
	if tag := node.ShortTag(); tag == "!!str" || tag == "!!timestamp" {
		return node.Value, nil
	}
	if number, err := strconv.ParseInt(node.Value, 0, 64); err == nil && node.Tag == "!!int" {
		return number, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, c.fault(node, "is not a valid %s; remove the tag", node.ShortTag())
	}
	switch v := value.(type) {
	case int:
		return int64(v), nil
	case uint64:
		return float64(v), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, c.fault(node, "%s is not a number that JSON can hold; put it in quotes", node.Value)
		}
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int64(v), nil
		}
	}
	return value, nil
}
