package telemetry

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// maxPairs is the most pairs of a namespace and a rule that have series of their own.
	maxPairs = 500
	// otherNamespaces is no valid name of one.
	otherNamespaces = "(other)"
)

type pair struct{ namespace, rule string }

var (
	pairsMutex sync.Mutex
	pairs      = sets.New[pair]()
)

// NamespaceLabel returns the label of a namespace in the series of a rule. It is the same for the life of the process.
func NamespaceLabel(namespace, rule string) string {
	pairsMutex.Lock()
	defer pairsMutex.Unlock()
	asked := pair{namespace: namespace, rule: rule}
	if !pairs.Has(asked) && pairs.Len() >= maxPairs {
		return otherNamespaces
	}
	pairs.Insert(asked)
	return namespace
}
