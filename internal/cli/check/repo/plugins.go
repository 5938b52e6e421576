package repo

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// loadGenerators drops those that cannot run here. They only add objects.
func (r *reader) loadGenerators(k *kustomization) {
	for _, chart := range k.spec.HelmCharts {
		k.leaveOutRemote("the Helm chart " + finding.Quote(chart.Name))
	}
	for _, entry := range k.spec.Generators {
		r.configurations(k, entry)
		k.leaveOutRemote("a generator plugin")
	}
	k.spec.HelmCharts, k.spec.HelmGlobals, k.spec.Generators = nil, nil, nil

	lacksSource := func(generator types.GeneratorArgs) bool {
		for i, entry := range generator.EnvSources {
			generator.EnvSources[i] = k.withTemplate(entry)
		}
		for _, source := range slices.Concat(generator.FileSources, generator.EnvSources) {
			path := source[strings.Index(source, "=")+1:]
			if remote.MatchString(source) || !k.hasFile(path) {
				k.leaveOut("the generated " + finding.Quote(generator.Name) + ", whose source is not here")
				if !remote.MatchString(path) {
					k.lacks(path)
				}
				return true
			}
			r.file(k.resolve(path)).isUsed = true
		}
		return false
	}
	k.spec.ConfigMapGenerator = slices.DeleteFunc(k.spec.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return lacksSource(g.GeneratorArgs) })
	k.spec.SecretGenerator = slices.DeleteFunc(k.spec.SecretGenerator, func(g types.SecretArgs) bool { return lacksSource(g.GeneratorArgs) })
}

func (k *kustomization) hasFile(entry string) bool {
	return !remote.MatchString(entry) && isRegular(k.resolve(entry))
}

// loadTransformers finds the obstacles among all else that changes objects. Validators change none.
func (r *reader) loadTransformers(k *kustomization) {
	k.spec.Validators = nil
	needed := slices.Concat(k.spec.Configurations, k.spec.Crds, []string{k.spec.OpenAPI["path"]})
	for _, replacement := range k.spec.Replacements {
		needed = append(needed, replacement.Path)
	}
	k.spec.Transformers = slices.DeleteFunc(k.spec.Transformers, func(entry string) bool {
		if remote.MatchString(entry) {
			k.leaveUnapplied("the remote transformer " + withoutCredentials(entry))
		}
		return remote.MatchString(entry)
	})
	for _, entry := range k.spec.Transformers {
		configurations := r.configurations(k, entry)
		if !isInline(entry) && !remote.MatchString(entry) && !exists(k.resolve(entry)) {
			k.lacks(entry)
		}
		if configurations == nil || slices.ContainsFunc(configurations, isPlugin) {
			k.obstacle = "it has a transformer that is a plugin, or is not in a file here"
		}
		for _, d := range configurations {
			needed = append(needed, filesOf(d.Value)...)
		}
	}
	for _, entry := range needed {
		switch {
		case entry == "":
		case k.hasFile(entry):
			r.file(k.resolve(entry)).isUsed = true
		case remote.MatchString(entry):
			k.obstacle = withoutCredentials(entry) + " is not here"
		default:
			k.obstacle = finding.Quote(entry) + " is not here"
			k.lacks(entry)
		}
	}
}

// configurations returns those of a plugin's entry, which is a file or their text.
func (r *reader) configurations(k *kustomization, entry string) []manifest.Document {
	if k.hasFile(entry) {
		if f := r.use(k.resolve(entry)); !f.isBroken() {
			return f.documents
		}
		return nil
	}
	documents, _ := manifest.Read(k.name, strings.NewReader(entry))
	if remote.MatchString(entry) || slices.ContainsFunc(documents, func(d manifest.Document) bool { return d.Kind() == "" }) {
		return nil
	}
	return documents
}

// isPlugin is also true of kustomize's own generators, which are not meant as transformers.
func isPlugin(d manifest.Document) bool {
	return d.APIVersion() != konfig.BuiltinPluginApiVersion || !strings.HasSuffix(d.Kind(), "Transformer")
}

// filesOf returns those that one of kustomize's own transformers loads. Its keys may have any letter case.
func filesOf(configuration any) (paths []string) {
	var loaded struct {
		Path, TargetFilePath string
		Paths                []string
		Replacements         []struct{ Path string }
	}
	encoded, _ := json.Marshal(configuration)
	_ = json.Unmarshal(encoded, &loaded) // kustomize refuses what does not fit
	for _, replacement := range loaded.Replacements {
		paths = append(paths, replacement.Path)
	}
	inFiles := slices.DeleteFunc(loaded.Paths, isInline)
	return slices.Concat(paths, inFiles, []string{loaded.Path, loaded.TargetFilePath})
}

// isInline tells a patch's text from its path.
func isInline(entry string) bool { return !remote.MatchString(entry) && strings.Contains(entry, ": ") }
