package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// Pull is an image that nodes will pull.
type Pull struct {
	Use
	Nodes Nodes
}

// PullsOn returns some images that all run on the same nodes.
func PullsOn(nodes Nodes, uses []Use) []Pull {
	pulls := make([]Pull, len(uses))
	for i, use := range uses {
		pulls[i] = Pull{Use: use, Nodes: nodes}
	}
	return pulls
}

// Nodes are those that a pod may get.
type Nodes struct {
	// CPUs are their architectures, as far as those are known.
	CPUs []string
	// UsesAll says that the run has a pod on each. UsesAny says that the scheduler may well choose any one.
	UsesAll, UsesAny bool
}

// CheckPulls reports the images that do not exist, or cannot run on their nodes.
func (q *Inquiry) CheckPulls(ctx context.Context, pulls []Pull) (found []finding.Finding) {
	uses := make([]Use, len(pulls))
	for i, pull := range pulls {
		uses[i] = pull.Use
	}
	isSkipped := q.ask(ctx, uses, func(reference.Named) bool { return true }, func(ctx context.Context, a *answers) {
		if !a.hasCPUs {
			a.cpus, a.cpusErr = q.Registry.CPUs(ctx, a.pinned)
			a.hasCPUs = true
		}
	})
	if isSkipped {
		return notAsked(finding.ImagePull)
	}
	for _, pull := range pulls {
		a := q.about(pull.Image)
		if a == nil || len(found) >= maxFindings {
			continue
		}
		switch err := cmp.Or(a.err, a.cpusErr); {
		case errors.Is(err, ErrAbsent):
			found = append(found, pull.finding(finding.ImagePull, finding.Quote(pull.Image)+" does not exist; check its name and its tag, or push it"))
		case err != nil:
			found = append(found, pull.unanswered(finding.ImagePull, err))
		case a.cpus != nil:
			found = append(found, pull.checkBuilds(a.cpus)...)
		}
	}
	return found
}

func (p Pull) checkBuilds(built []string) []finding.Finding {
	lacking := slices.DeleteFunc(slices.Clone(p.Nodes.CPUs), func(cpu string) bool { return slices.Contains(built, cpu) })
	if len(lacking) == 0 {
		return nil
	}
	has := cmp.Or(strings.Join(built, " and "), "other systems than Linux")
	needed := strings.Join(lacking, " and ")
	fault := func(nodes, fix string) finding.Finding {
		return p.finding(finding.ImagePull, fmt.Sprintf("%s is built only for %s, and %s are %s; %s", finding.Quote(p.Image), has, nodes, needed, fix))
	}
	fix := "use an image with a build for linux/" + lacking[0]
	switch {
	case len(lacking) == len(p.Nodes.CPUs):
		return []finding.Finding{fault("its nodes", fix)}
	case p.Nodes.UsesAll:
		return []finding.Finding{fault("some of its nodes", fix+", or select nodes by kubernetes.io/arch")}
	case p.Nodes.UsesAny:
		return []finding.Finding{fault("some nodes that it may get", fix+", or select nodes by kubernetes.io/arch").AsUnknown()}
	}
	return nil
}
