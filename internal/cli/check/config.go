package check

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// ConfigName is that of the file which says what goes to which cluster.
const ConfigName = ".gantry.yaml"

const configKind = "Repository"

// Config is that file. Once it is read, its paths lead from the working folder, and its patterns are absolute.
type Config struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Exclude    []string        `json:"exclude"`
	Clusters   []ClusterConfig `json:"clusters"`
}

// ClusterConfig is one of its clusters.
type ClusterConfig struct {
	Name     string   `json:"name"`
	Paths    []string `json:"paths"`
	Snapshot string   `json:"snapshot"`
	Policy   string   `json:"policy"`
	Applier  string   `json:"applier"`
}

var applierNames = []string{string(repo.Flux), string(repo.ArgoCD), string(repo.Helm), string(repo.Kubectl)}

// FindConfig reads the one in the folder of some paths, or the nearest above it in the repository. It is empty if there is none.
func FindConfig(paths []string) (Config, error) {
	for _, folder := range repo.FoldersUpFrom(paths) {
		name := filepath.Join(folder, ConfigName)
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return readConfig(name)
		}
	}
	return Config{}, nil
}

// configReader checks the values of a file, and collects every fault.
type configReader struct {
	document manifest.Document
	errs     []error
}

func (r *configReader) require(path string, holds bool, format string, args ...any) {
	if !holds {
		r.errs = append(r.errs, r.document.Errorf(path, "%s: %s", cmp.Or(path, "the file"), fmt.Sprintf(format, args...)))
	}
}

func readConfig(name string) (config Config, _ error) {
	documents, err := manifest.ReadFile(name, nil)
	if err != nil {
		return config, err
	}
	if len(documents) != 1 {
		return config, &manifest.Error{File: name, Message: fmt.Sprintf("has %d documents; write one, which starts with apiVersion: %s", len(documents), policy.APIVersion)}
	}
	r := &configReader{document: documents[0]}
	faults, err := r.document.DecodeStrictly(&config)
	if err != nil {
		return config, r.document.Errorf("", "%v", err)
	}
	for _, fault := range faults {
		r.require(fault.Path, false, "%s", fault.Message)
	}
	if r.errs == nil {
		r.check(&config)
	}
	return config, errors.Join(r.errs...)
}

func (r *configReader) check(config *Config) {
	r.require("apiVersion", config.APIVersion == policy.APIVersion, "write %s", policy.APIVersion)
	r.require("kind", config.Kind == configKind, "write %s", configKind)
	for i, pattern := range config.Exclude {
		r.require(fmt.Sprintf("exclude[%d]", i), doublestar.ValidatePattern(pattern), "%s is not a pattern; close its brackets", finding.Quote(pattern))
		config.Exclude[i] = repo.AnchorPattern(filepath.Dir(r.document.File), pattern)
	}
	var names []string
	for i := range config.Clusters {
		c, at := &config.Clusters[i], fmt.Sprintf("clusters[%d]", i)
		r.require(at+".name", c.Name != "", "is missing; give the cluster a name")
		r.require(at+".name", c.Name == "" || !slices.Contains(names, c.Name), "%s is the name of an earlier cluster; rename one", finding.Quote(c.Name))
		r.require(at+".applier", c.Applier == "" || slices.Contains(applierNames, c.Applier),
			"%s is not an applier; %s", finding.Quote(c.Applier), finding.Hint(c.Applier, applierNames, "use one of "+finding.List(applierNames)))
		r.require(at+".paths", len(c.Paths) > 0 || c.Applier == string(repo.ArgoCD), "is missing; list the files and folders that go to this cluster")
		names = append(names, c.Name)
		for j := range c.Paths {
			r.resolve(fmt.Sprintf("%s.paths[%d]", at, j), &c.Paths[j])
		}
		if c.Snapshot != "" {
			r.resolve(at+".snapshot", &c.Snapshot)
		}
		if c.Policy != "" {
			r.resolve(at+".policy", &c.Policy)
		}
	}
}

// resolve makes a path lead from the working folder. It must exist, since a cluster that is left out would pass.
func (r *configReader) resolve(field string, path *string) {
	written := *path
	if !filepath.IsAbs(written) {
		*path = filepath.Join(filepath.Dir(r.document.File), written)
	}
	if _, err := os.Stat(*path); err == nil {
		return
	}
	beside, _ := os.ReadDir(filepath.Dir(*path)) // the hint can do without
	var names []string
	for _, entry := range beside {
		names = append(names, entry.Name())
	}
	r.require(field, false, "%s does not exist; %s", finding.Quote(written), finding.Hint(filepath.Base(written), names, "write the path from the folder of this file"))
}
