package untyped

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	ellipsis = "..."
	// minLength keeps a value such as "1" or "INFO" from being hidden within other words.
	minLength = 6
	// minWordLength is the same for a value of only letters or only digits.
	minWordLength = 12
)

var (
	// secretKeys hold values that may be secret, at any depth below them.
	secretKeys = sets.New("env", "args", "command", "data", "stringData", "binaryData", "with", "annotations")
	// settingPrefixes start the keys of annotations that are settings, which messages have to quote.
	settingPrefixes = []string{"gantry.admission/", "nvcrectl.nvidia.com/", "kueue.x-k8s.io/podset-", "scheduling.volcano.sh/queue-name", "alpha.jobset.sigs.k8s.io/"}
	credentialKey   = regexp.MustCompile(`(?i)(password|passwd|token|api_?key)$`)
	// assignment is a name and its value in one text, as a shell or Docker Compose has them.
	assignment = regexp.MustCompile(`^([\w.-]*\s*[=:\s])\s*\S`)
	// userInURL has the password, or else the user, which is then a token.
	userInURL = regexp.MustCompile(`://([^/\s@]+)@`)
)

// Secrets are the texts of some objects that may be secret, sorted.
type Secrets []string

// SecretsIn finds them. A text that also stands in a place that is not secret is none.
func SecretsIn(objects ...map[string]any) Secrets {
	f := secretFinder{secret: sets.New[string](), public: sets.New[string]()}
	for _, object := range objects {
		f.visit(object, secretPlace{})
	}
	var values []string
	for text := range f.secret.Difference(f.public) {
		quoted := strconv.Quote(text)
		escaped := quoted[1 : len(quoted)-1]
		values = append(values, text, escaped, strings.ReplaceAll(escaped, `\"`, `"`))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

type secretFinder struct{ secret, public sets.Set[string] }

// secretPlace is what the keys above a value say of it.
type secretPlace struct {
	isSecret, inEnv bool
	// isName says that only a name belongs there, though it lies in a secret place.
	isName bool
}

func (p secretPlace) below(key string) secretPlace {
	if slices.ContainsFunc(settingPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
		return secretPlace{}
	}
	return secretPlace{
		isSecret: p.isSecret || secretKeys.Has(key) || credentialKey.MatchString(key),
		inEnv:    p.inEnv || key == "env",
		isName:   p.inEnv && (key == "name" || key == "key" || key == "fieldPath" || key == "resource"),
	}
}

func (f secretFinder) visit(value any, at secretPlace) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			f.note(key, secretPlace{isSecret: at.isSecret, isName: true})
			f.visit(child, secretPlaceOf(value, key, at))
		}
	case []any:
		for _, item := range value {
			f.visit(item, at)
		}
	case string:
		f.note(value, at)
	}
}

// secretPlaceOf puts the value of a JSON patch's operation where its path leads.
func secretPlaceOf(parent map[string]any, key string, at secretPlace) secretPlace {
	pointer, hasPath := parent["path"].(string)
	if key != "value" || !hasPath || parent["op"] == nil {
		return at.below(key)
	}
	for step := range strings.SplitSeq(pointer, "/") {
		at = at.below(step)
	}
	return at
}

func (f secretFinder) note(text string, at secretPlace) {
	if user := userInURL.FindStringSubmatch(text); user != nil {
		f.secret.Insert(user[1])
	}
	switch {
	case at.isSecret && (!at.isName || assignment.MatchString(text)):
		f.secret.Insert(text)
	default:
		f.public.Insert(text)
	}
}

// Hide returns a message with an ellipsis for each of the values. Of NAME=value it keeps the name.
func (v Secrets) Hide(message string) string {
	return v.replace(message, func(before, found, after string) bool {
		isQuoted := strings.HasSuffix(before, `"`) && strings.HasPrefix(after, `"`)
		return isQuoted && len(found) >= minLength/2 || isDistinct(found)
	})
}

// HideInPath is Hide for a field path, in which a value can only be a part of a key such as NAME=value.
func (v Secrets) HideInPath(path string) string {
	return v.replace(path, func(_, found, _ string) bool { return assignment.MatchString(found) })
}

// isDistinct reports a text that is unlikely to be in a message by chance.
func isDistinct(text string) bool {
	isWord := strings.TrimFunc(text, unicode.IsLetter) == "" || strings.TrimFunc(text, unicode.IsDigit) == ""
	return len(text) >= minWordLength || len(text) >= minLength && !isWord
}

func (v Secrets) replace(text string, hides func(before, found, after string) bool) string {
	var b strings.Builder
	for i := 0; i < len(text); {
		end := i + v.lengthAt(text[i:])
		found := text[i:end]
		if found == "" || !hides(text[:i], found, text[end:]) {
			b.WriteByte(text[i])
			i++
			continue
		}
		if name := assignment.FindStringSubmatch(found); name != nil && strings.HasSuffix(name[1], "=") {
			b.WriteString(name[1])
		}
		b.WriteString(ellipsis)
		i = len(text) - len(strings.TrimPrefix(text[end:], ellipsis))
	}
	return b.String()
}

// lengthAt returns the length of the longest value that a text starts with. A value that was cut short with an ellipsis counts too.
func (v Secrets) lengthAt(text string) (length int) {
	candidates := v
	for n := 1; n <= len(text) && len(candidates) > 0; n++ {
		candidates = candidates.withByteAt(n-1, text[n-1])
		isWhole := len(candidates) > 0 && len(candidates[0]) == n
		isCutShort := len(candidates) > 0 && n >= minWordLength && strings.HasPrefix(text[n:], ellipsis)
		if isWhole || isCutShort {
			length = n
		}
	}
	return length
}

// withByteAt narrows values that are the same up to an index.
func (v Secrets) withByteAt(index int, wanted byte) Secrets {
	first := sort.Search(len(v), func(i int) bool { return len(v[i]) > index && v[i][index] >= wanted })
	end := sort.Search(len(v), func(i int) bool { return len(v[i]) > index && v[i][index] > wanted })
	return v[first:end]
}
