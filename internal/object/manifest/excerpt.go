package manifest

// An excerpt is a line of a manifest that goes into a CI log. It shows the keys,
// the value that a finding is about, and values that are known to be harmless.

import (
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	maxExcerpt = 160
	ellipsis   = "..."
)

var (
	harmlessKeys = sets.New("apiVersion", "kind", "name", "namespace", "version", "image", "op", "path", "from", "type", "equals", "in", "notIn",
		"numNodes", "numProcPerNode", "cpu", "memory", "nvidia.com/gpu", "supportedModes", "mode", "newName", "newTag")
	// Nothing below one of these is shown.
	secretKey = regexp.MustCompile(`(?i)^(with|data|stringData|value|args|command|annotations|default|examples|const|sourceRepo)$|pass|secret|token|credential|auth|apikey`)
	// A user in a URL, or a user and a password before a host.
	credentials = regexp.MustCompile(`://[^/\s]*@|^[^/\s]*:[^/\s]*@[^/\s]*/`)
	plainKey    = regexp.MustCompile(`^[\w./<$-]+$`)
)

// token is a key or a scalar.
type token struct {
	node, key *yaml.Node
	// A harmless token is always shown, and a secret one never.
	harmless, secret bool
	inFlow           bool
}

// surroundings are what a node's parents say of it.
type surroundings struct {
	key                   *yaml.Node
	secret, inEnv, inFlow bool
	// isVariable says that the node is the name of an environment variable.
	isVariable bool
}

func (s surroundings) below(key *yaml.Node) surroundings {
	s.key = key
	s.secret = s.secret || s.inEnv && key.Value != "name" || secretKey.MatchString(key.Value)
	s.isVariable = s.inEnv && key.Value == "name"
	s.inEnv = key.Value == "env"
	return s
}

// keyToken hides a key such as token:abc, which is a value that lacks its space.
func keyToken(key *yaml.Node, around surroundings) token {
	isPlain := plainKey.MatchString(key.Value)
	return token{node: key, harmless: isPlain, secret: !isPlain, inFlow: around.inFlow}
}

func valueToken(value *yaml.Node, around surroundings) token {
	t := token{node: value, key: around.key, inFlow: around.inFlow}
	t.secret = around.secret || around.inEnv || credentials.MatchString(value.Value) || around.isVariable && !plainKey.MatchString(value.Value)
	t.harmless = !t.secret && around.key != nil && harmlessKeys.Has(around.key.Value)
	return t
}

// Excerpt returns the position's line without comments and what may be secret, or "" if
// nothing is left. The position's own value is shown if asked for, unless it may be secret.
func (p Position) Excerpt(withOwnValue bool) string {
	if p.tree == nil {
		return ""
	}
	line := p.tree.lines[p.node.Line-1]
	firstColumn := 1
	if len(line) > maxExcerpt {
		firstColumn = p.node.Column
	}
	tokens := p.tree.tokensFrom(p.node.Line, firstColumn)
	if len(tokens) == 0 {
		return ""
	}

	text := strings.Repeat(" ", p.tree.section.indent) + lead(line[:tokens[0].node.Column-1])
	showsAny := false
	for i, t := range tokens {
		if len(text) > maxExcerpt {
			text += ellipsis
			break
		}
		end := len(line)
		if i+1 < len(tokens) {
			end = tokens[i+1].node.Column - 1
		}
		written := line[t.node.Column-1 : end]
		isOwn := t.node == p.node || t.key == p.node
		if t.harmless || withOwnValue && isOwn && !t.secret {
			text, showsAny = text+shown(written), true
		} else {
			text += t.hidden(written)
		}
	}
	if !showsAny {
		return ""
	}
	return strings.TrimRight(strings.ReplaceAll(text, "\t", " "), " ")
}

// tokensFrom returns the rest of a line's tokens.
func (t *tree) tokensFrom(line, column int) []token {
	firstAt := func(line, column int) int {
		return sort.Search(len(t.tokens), func(i int) bool {
			node := t.tokens[i].node
			return node.Line > line || node.Line == line && node.Column >= column
		})
	}
	return t.tokens[firstAt(line, column):firstAt(line+1, 1)]
}

// lead hides what precedes the first token if it is more than punctuation, such as the end of a value.
func lead(before []rune) string {
	if len(before) > maxExcerpt || strings.Trim(string(before), " \t-[]{},") != "" {
		return ellipsis + " "
	}
	return string(before)
}

func shown(written []rune) string {
	text := strings.ReplaceAll(string(written[:min(len(written), maxExcerpt)]), "\t", " ")
	text, _, _ = strings.Cut(text, " #")
	return text
}

// hidden keeps the brackets and commas that follow the token.
func (t token) hidden(written []rune) string {
	if !t.inFlow {
		return ellipsis
	}
	tail := string(written[max(0, len(written)-maxExcerpt):])
	return ellipsis + tail[len(strings.TrimRight(tail, " []{},")):]
}
