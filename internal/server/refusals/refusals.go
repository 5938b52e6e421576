// Package refusals counts the applies that were refused, or would have been, by namespace, rule and
// user. Events last an hour and a metric has no room for users, so the counts are kept in a ConfigMap.
package refusals

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// ConfigMapName is that of the install's ConfigMap.
	ConfigMapName = "gantry-refusals"
	// dataKey has the format in it, so that another format can stand beside this one.
	dataKey = "v1.json"

	// Retention is how long a count is kept after its last refusal.
	Retention = 30 * 24 * time.Hour
	// maxCounts and maxUserLength keep the counts within the megabyte that a ConfigMap holds.
	maxCounts     = 1000
	maxUserLength = 120
)

// Key is what is counted apart.
type Key struct {
	Namespace string       `json:"namespace,omitempty"`
	Rule      finding.Rule `json:"rule"`
	// Action is deny or would-deny.
	Action finding.Action `json:"action"`
	User   string         `json:"user"`
}

// Count is the number of applies that had a key.
type Count struct {
	Key
	Applies int       `json:"applies"`
	Last    time.Time `json:"last"`
}

// Read returns the counts of a ConfigMap that have not expired.
func Read(configMap *corev1.ConfigMap, now time.Time) (counts []Count, _ error) {
	if err := json.Unmarshal([]byte(cmp.Or(configMap.Data[dataKey], "[]")), &counts); err != nil {
		return nil, fmt.Errorf("the ConfigMap %s has been edited, and does not hold counts any more; the next refusal starts them anew: %w", ConfigMapName, err)
	}
	return slices.DeleteFunc(counts, func(c Count) bool { return now.Sub(c.Last) > Retention }), nil
}

func write(configMap *corev1.ConfigMap, counts []Count) {
	encoded, _ := json.Marshal(counts) // it has only texts, numbers and times of today
	configMap.Data = map[string]string{dataKey: string(encoded)}
}

// sum returns one count for each key, the latest first. Past the limit the oldest are dropped.
func sum(counts []Count) (sums []Count) {
	slices.SortStableFunc(counts, func(a, b Count) int { return b.Last.Compare(a.Last) })
	index := map[Key]int{}
	for _, count := range counts {
		if i, isKnown := index[count.Key]; isKnown {
			sums[i].Applies += count.Applies
		} else if len(sums) < maxCounts {
			index[count.Key] = len(sums)
			sums = append(sums, count)
		}
	}
	return sums
}
