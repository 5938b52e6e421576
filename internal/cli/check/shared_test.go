package check

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/policy"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestEqualRunsShareAVerdictOnlyWhereTheyMeetEqualObjects(t *testing.T) {
	root := t.TempDir()
	checker := &Checker{Cluster: Cluster{Policy: policy.Default(adapters.Rules())}, Namespace: "default"}
	for i, gpus := range []int{16, 8, 16, 8} {
		folder := filepath.Join(root, fmt.Sprint(i))
		quota := fmt.Sprintf("---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: gpus}, spec: {hard: {requests.nvidia.com/gpu: %d}}}", gpus)
		NoError(t, os.Mkdir(folder, 0o700))
		NoError(t, os.WriteFile(filepath.Join(folder, "all.yaml"), []byte(job(t)+quota), 0o600))
		checker.Named = append(checker.Named, &Cluster{Name: fmt.Sprint(i), Paths: []string{folder}, Policy: checker.Policy})
	}
	input, err := repo.Read(repo.Input{Paths: []string{root}})
	NoError(t, err)
	results, err := checker.Run(t.Context(), input)
	NoError(t, err)
	var findings []int
	for _, result := range results {
		findings = append(findings, len(result.Findings))
	}
	Equal(t, "the findings of each cluster", []int{0, 1, 0, 1}, findings)
}
