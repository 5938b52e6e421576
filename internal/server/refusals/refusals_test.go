package refusals

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var today = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

func TestCountsAddUpAndExpire(t *testing.T) {
	by := func(user string, applies, daysAgo int) Count {
		return Count{Key: Key{Namespace: "vision", Rule: finding.FitGPUs, Action: finding.Deny, User: user}, Applies: applies, Last: today.AddDate(0, 0, -daysAgo)}
	}
	var configMap corev1.ConfigMap
	write(&configMap, sum([]Count{by("ci", 2, 40), by("nightly", 1, 31), by("sweep", 1, 3), by("ci", 1, 1)}))
	read, err := Read(&configMap, today)
	NoError(t, err)
	Equal(t, "the counts", []Count{by("ci", 3, 1), by("sweep", 1, 3)}, read)
}

func TestAFloodOfUsersFitsAConfigMap(t *testing.T) {
	ledger := &Ledger{}
	for i := range 5 * maxCounts {
		name := strings.Repeat("a", 63)
		ledger.Add(Key{Namespace: name, Rule: finding.Rule("custom." + name), Action: finding.WouldDeny, User: fmt.Sprint(i, strings.Repeat("<", 1000))})
	}
	Equal(t, "what waits to be written is bounded", true, len(ledger.unwritten) <= 2*maxCounts)
	var configMap corev1.ConfigMap
	write(&configMap, sum(ledger.take()))
	Equal(t, "it is under a mebibyte", true, len(configMap.Data[dataKey]) < corev1.MaxSecretSize)
}
