package repo

import (
	"github.com/gantry-admission/gantry/internal/cli/check/repo/argocd"
	"github.com/gantry-admission/gantry/internal/cli/check/repo/flux"
	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// applicationSet stands for the Applications that it makes.
type applicationSet struct {
	*syncer
	object Object
	made   []pending
	// err says why those may not be all.
	err error
}

func readApplicationSet(s *syncer, o Object) (app, error) {
	set := &applicationSet{syncer: s, object: o}
	var generated []map[string]any
	generated, set.err = withinLimits(func() ([]map[string]any, error) {
		return argocd.Generate(specOf(o), func(url string) string {
			found, _ := s.findSource(o, url, "")
			return found.root
		})
	})
	for _, fields := range generated {
		one := o
		one.Document, one.written = manifest.Document{File: o.File, Value: fields}, manifest.Document{File: o.File}
		one.locate = func(path string) manifest.Position { return o.Locate("spec.template." + path) }
		if read := s.readApp(one); read != nil {
			set.made = append(set.made, pending{app: read, object: one})
		}
	}
	return set, nil
}

func (set *applicationSet) folders() (folders []string) {
	for _, one := range set.made {
		folders = append(folders, one.folders()...)
	}
	return folders
}

func (*applicationSet) needs() []flux.Reference { return nil }

func (set *applicationSet) apply() error {
	if isRunaway(set.err) {
		return set.object.faultAt("spec", set.err.Error())
	}
	if set.err != nil {
		set.leaveUnrendered(set.object, set.err.Error())
	}
	for _, one := range set.made {
		if err := one.apply(); err != nil {
			return err
		}
	}
	return nil
}
