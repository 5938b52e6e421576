package repo

// Telling Gantry's kinds from other projects', also through a slip or in text that does not parse.

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/argocd"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/flux"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	// ownKinds are judged whatever they hold, and workloadKinds only where they ask for an accelerator.
	ownKinds      = slices.DeleteFunc(slices.Clone(adapters.All), func(kind adapters.Kind) bool { return kind.Templated != nil })
	workloadKinds = slices.DeleteFunc(slices.Clone(adapters.All), func(kind adapters.Kind) bool { return kind.Templated == nil })
	appKinds      = []schema.GroupKind{flux.KustomizationKind, flux.HelmReleaseKind, argocd.ApplicationKind, argocd.ApplicationSetKind}
)

// IsJudged reports whether a document is of one of Gantry's kinds.
func IsJudged(d manifest.Document) bool {
	_, isJudged := adapters.Of(d.Object())
	return isJudged
}

// Misnamed returns an error for a document that is meant as a kind that Gantry
// judges, but would pass for another project's through a slip in its apiVersion or kind.
func Misnamed(d manifest.Document) error {
	if IsJudged(d) || IsApp(d) || d.Object() == nil {
		return nil
	}
	for _, app := range appKinds {
		if d.Group() == app.Group && like(d.Kind(), app.Kind) {
			return d.Errorf("kind", "no cluster serves this; write kind: %s", app.Kind)
		}
	}
	if meant, isMeant := meantWorkload(d); isMeant {
		return misnamedAs(d, meant)
	}
	hasGroup := strings.ContainsAny(d.APIVersion(), "./")
	if !hasGroup && d.Kind() != "" && !hasKnownSpec(d) {
		return nil // many tools have a kind called Workflow
	}
	if _, isJudged := adapters.Find(nvcre.WorkflowKind.GroupVersion().WithKind(d.Kind())); isJudged && d.Group() == "cre.nvidia.com" {
		return d.Errorf("apiVersion", "the group cre.nvidia.com was renamed; write apiVersion: %s", nvcre.WorkflowKind.GroupVersion())
	}
	if d.Kind() == "" && slices.ContainsFunc(ownKinds, func(kind adapters.Kind) bool { return d.Group() == kind.Group }) {
		return missingKey(d, "kind")
	}
	if d.APIVersion() == "" && slices.ContainsFunc(ownKinds, func(kind adapters.Kind) bool { return d.Kind() == kind.Kind }) {
		return missingKey(d, "apiVersion")
	}

	if slices.ContainsFunc(ownKinds, func(kind adapters.Kind) bool {
		return kind.Component != "" && d.Group() == kind.Group && d.Kind() == kind.Kind
	}) {
		return nil // Trainer may have other versions
	}
	inOurGroup := slices.ContainsFunc(ownKinds, func(kind adapters.Kind) bool { return like(d.Group(), kind.Group) })
	for _, kind := range ownKinds {
		if like(d.Kind(), kind.Kind) && (inOurGroup || !hasGroup) {
			return misnamedAs(d, kind)
		}
	}
	return nil
}

func misnamedAs(d manifest.Document, kind adapters.Kind) error {
	if d.APIVersion() == "" {
		return missingKey(d, "apiVersion")
	}
	field := "apiVersion"
	if d.APIVersion() == kind.GroupVersion().String() {
		field = "kind"
	}
	return d.Errorf(field, "no cluster serves this; write apiVersion: %s and kind: %s", kind.GroupVersion(), kind.Kind)
}

// meantWorkload finds the kind of a document that asks for an accelerator where that kind would. An operator's kind may have other versions.
func meantWorkload(d manifest.Document) (_ adapters.Kind, isMeant bool) {
	isOfKubernetes := !strings.Contains(d.Group(), ".")
	for _, kind := range workloadKinds {
		if !strings.EqualFold(norm.NFKC.String(d.Kind()), kind.Kind) || !kind.Templated.AsksForAccelerator(d.Object()) {
			continue
		}
		isOtherVersion := d.Group() == kind.Group && d.Kind() == kind.Kind && !kind.Templated.IsBuiltIn
		if !isOtherVersion && (isOfKubernetes || like(d.Group(), kind.Group)) {
			return kind, true
		}
	}
	return adapters.Kind{}, false
}

// hasKnownSpec reports whether it has a field that one of Gantry's kinds requires.
func hasKnownSpec(d manifest.Document) bool {
	spec := fieldpath.At[map[string]any](d.Object(), "spec")
	required := []string{"jobTemplate", "orchestration", "supportedModes", "templateRef", "framework", "categories", "runtimeRef", "mlPolicy"}
	return slices.ContainsFunc(required, func(key string) bool { return spec[key] != nil })
}

// like also sees through the full-width letters of East Asian keyboards.
func like(word, meant string) bool {
	word = norm.NFKC.String(word)
	return word == meant || finding.Nearest(word, []string{meant}) != ""
}

// missingKey returns nil for a document with no spec and no metadata, such as a chart's values that name a kind.
func missingKey(d manifest.Document, key string) error {
	object := d.Object()
	if object["spec"] == nil && object["metadata"] == nil {
		return nil
	}
	if written := finding.Nearest(key, slices.Collect(maps.Keys(object))); written != "" {
		return d.Errorf(written, "%s is not a field; write %s", finding.Quote(written), key)
	}
	return d.Errorf("", "has no %s, which kubectl refuses; add it", key)
}

var (
	judgedKind   = keyOfKinds("kind", ownKinds, nameOfKind, `(List)?\b`)
	judgedGroup  = keyOfKinds("apiVersion", ownKinds, func(k adapters.Kind) string { return k.Group }, `/`)
	workloadKind = keyOfKinds("kind", workloadKinds, nameOfKind, `\b`)
	accelerator  = regexp.MustCompile(`(?m)^[^#\n]*\.com/(gpu|tpu|mig-|neuron)[\w.-]*["']?\s*:`)
	appGroup     = regexp.MustCompile(`apiVersion:[\s\x{a0}]*["']?(argoproj\.io|(kustomize|helm)\.toolkit\.fluxcd\.io)/`)
	appKind      = regexp.MustCompile(`(?m)^kind:[\s\x{a0}]*["']?(Kustomization|HelmRelease|Application|ApplicationSet)\b`)
	topLevelKey  = regexp.MustCompile(`(?m)^["']?[\w.-]+["']?\s*:.*`)
	listKind     = regexp.MustCompile(`^["']?kind["']?\s*:\s*["']?List\b`)
)

func nameOfKind(k adapters.Kind) string { return k.Kind }

// keyOfKinds matches a key with the value that it has in one of Gantry's kinds.
func keyOfKinds(key string, kinds []adapters.Kind, value func(adapters.Kind) string, suffix string) *regexp.Regexp {
	values := sets.New[string]()
	for _, kind := range kinds {
		values.Insert(regexp.QuoteMeta(value(kind)))
	}
	return regexp.MustCompile(key + `["'”’]?[\s\x{a0}]*:[\s\x{a0}]*["'“‘]?(` + strings.Join(sets.List(values), "|") + `)` + suffix)
}

func mentionsJudgedKind(text []byte) bool {
	return judgedGroup.Match(text) && judgedKind.Match(text) || workloadKind.Match(text) && accelerator.Match(text)
}

// seemsJudged goes by the top-level lines of a block, since values and ConfigMaps may embed whole objects.
func seemsJudged(section manifest.Section) bool {
	if !mentionsJudgedKind(section.Text) {
		return false
	}
	lines := topLevelKey.FindAll(section.Text, -1)
	return lines == nil || slices.ContainsFunc(lines, func(line []byte) bool {
		return listKind.Match(line) || startsWith(judgedKind, line) || startsWith(judgedGroup, line) || startsWith(workloadKind, line)
	})
}

func startsWith(pattern *regexp.Regexp, line []byte) bool {
	at := pattern.FindIndex(line)
	return at != nil && at[0] <= len(`"`)
}

var templateMark = regexp.MustCompile(`\$\{|\{\{|\{%`)

// isWorkloadTemplate is for a section that does not parse.
func isWorkloadTemplate(section manifest.Section) bool {
	return seemsJudged(section) && !judgedGroup.Match(section.Text) && templateMark.Match(section.Text)
}

// isBrokenApp is for a section that does not parse. Were it passed over, its folder would be judged without its settings.
func isBrokenApp(section manifest.Section) bool {
	return appGroup.Match(section.Text) && appKind.Match(section.Text) && !templateMark.Match(section.Text)
}
