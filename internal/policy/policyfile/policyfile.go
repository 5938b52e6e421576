// Package policyfile reads a policy from its own file, or from the ConfigMap that holds one.
package policyfile

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gantry-admission/gantry/internal/image/registry"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The ConfigMap of an install, and its key.
const (
	ConfigMapName = "gantry-policy"
	ConfigMapKey  = "policy.yaml"
)

// Files are the contents of those that a policy was read from, by name.
type Files map[string][]byte

// Changed reports whether one of them is different now.
func (f Files) Changed() bool {
	for name, known := range f {
		if current, err := manifest.ReadBytes(name); err != nil || !bytes.Equal(current, known) {
			return true
		}
	}
	return false
}

func (f Files) read(name string) (data []byte, err error) {
	f[name], err = manifest.ReadBytes(name)
	return f[name], err
}

// Load reads a file that has a policy or its ConfigMap. The empty name gives the default policy.
func Load(name string, terms policy.Terms) (*policy.Policy, Files, error) {
	if name == "" {
		return policy.Default(terms.Rules), nil, nil
	}
	files := Files{}
	data, err := files.read(name)
	if err != nil {
		return nil, nil, err
	}
	documents, err := manifest.Read(name, bytes.NewReader(data))
	if err != nil {
		return nil, nil, err
	}
	var p *policy.Policy
	if configMap, found := findConfigMap(manifest.Flatten(documents)); found {
		p, err = FromConfigMap(configMap, terms)
	} else {
		p, err = parse(name, documents, terms, func(root string) ([]byte, error) {
			if !filepath.IsAbs(root) {
				root = filepath.Join(filepath.Dir(name), root)
			}
			return files.read(root)
		})
	}
	return p, files, err
}

// ConfigMapData returns the data of a ConfigMap that has the same policy as a file.
func ConfigMapData(name string, terms policy.Terms) (map[string]string, error) {
	_, files, err := Load(name, terms)
	if err != nil {
		return nil, err
	}
	return files.configMapData(name), nil
}

// configMapData takes the name of the policy's own file, which has loaded.
func (f Files) configMapData(name string) map[string]string {
	data := map[string]string{}
	documents, _ := manifest.Read(name, bytes.NewReader(f[name])) // Load has read them
	if configMap, found := findConfigMap(manifest.Flatten(documents)); found {
		for key, value := range fieldpath.At[map[string]any](configMap.Object(), "data") {
			data[key], _ = value.(string)
		}
		return data
	}
	for file, content := range f {
		key := filepath.Base(file)
		if file == name {
			key = ConfigMapKey
		}
		text, _ := manifest.DecodeText(file, content) // and decoded them
		data[key] = string(text)
	}
	return data
}

// findConfigMap takes the only one, or else that of an install.
func findConfigMap(documents []manifest.Document) (_ manifest.Document, found bool) {
	configMaps := slices.DeleteFunc(documents, func(d manifest.Document) bool { return d.Kind() != "ConfigMap" })
	for _, d := range configMaps {
		if len(configMaps) == 1 || fieldpath.At[string](d.Object(), "metadata", "name") == ConfigMapName {
			return d, true
		}
	}
	return manifest.Document{}, false
}

// FromConfigMap reads the policy that a pod would find, were the ConfigMap mounted.
func FromConfigMap(configMap manifest.Document, terms policy.Terms) (*policy.Policy, error) {
	data := fieldpath.At[map[string]any](configMap.Object(), "data")
	read := func(key string) ([]byte, error) {
		key = filepath.Base(key)
		text, isText := data[key].(string)
		if !isText {
			hint := finding.Hint(key, slices.Sorted(maps.Keys(data)), "add it, with its text after a |")
			return nil, fmt.Errorf("the ConfigMap has no text under the key %s; %s", finding.Quote(key), hint)
		}
		return []byte(text), nil
	}
	if _, err := read(ConfigMapKey); err != nil {
		return nil, configMap.Errorf("data", "%v", err)
	}
	documents, err := configMap.Embedded("data." + ConfigMapKey)
	if err != nil {
		return nil, err
	}
	return parse(configMap.File, documents, terms, read)
}

// FromData is FromConfigMap for the data of a stored one. Its errors start with the name.
func FromData(name string, data map[string]string, terms policy.Terms) (*policy.Policy, error) {
	texts := map[string]any{}
	for key, text := range data {
		texts[key] = text
	}
	return FromConfigMap(manifest.Document{File: name, Value: map[string]any{"data": texts}}, terms)
}

func parse(name string, documents []manifest.Document, terms policy.Terms, read policy.RootReader) (*policy.Policy, error) {
	if len(documents) != 1 {
		message := fmt.Sprintf("has %d documents; a policy is one, which starts with apiVersion: %s", len(documents), policy.APIVersion)
		return nil, &manifest.Error{File: name, Message: message}
	}
	return policy.Parse(documents[0], terms, func(name string) ([]byte, error) {
		data, err := read(name)
		if err != nil {
			return nil, err
		}
		root, err := manifest.DecodeText(name, data)
		if err != nil {
			return nil, err
		}
		return root, registry.CheckTrustedRoot(root)
	})
}
