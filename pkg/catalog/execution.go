package catalog

// bobrapet logs and skips an execution setting that it cannot parse, so the
// workload runs without the limit or the timeout that its author wrote.

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var backoffs = []string{"exponential", "linear", "constant"}

type execution struct {
	Images struct {
		PullPolicy string `json:"pullPolicy"`
	} `json:"images"`
	Resources map[string]string `json:"resources"`
	Security  struct {
		RunAsUser *int64 `json:"recommendedRunAsUser"`
	} `json:"security"`
	Job struct {
		BackoffLimit  int64  `json:"recommendedBackoffLimit"`
		TTL           int64  `json:"recommendedTtlSecondsAfterFinished"`
		RestartPolicy string `json:"recommendedRestartPolicy"`
	} `json:"job"`
	Retry struct {
		MaxRetries int64  `json:"recommendedMaxRetries"`
		Backoff    string `json:"recommendedBackoff"`
		BaseDelay  string `json:"recommendedBaseDelay"`
		MaxDelay   string `json:"recommendedMaxDelay"`
	} `json:"retry"`
	Timeout string `json:"timeout"`
	Service struct {
		Ports []port `json:"ports"`
	} `json:"service"`
	Probes  map[string]*corev1.Probe `json:"probes"`
	Storage struct {
		TimeoutSeconds int64 `json:"timeoutSeconds"`
	} `json:"storage"`
}

func (t *Template) checkExecution() []finding.Finding {
	var e execution
	r := reader{spec: t.spec}
	r.read(&e, finding.CatalogExecution, "execution")
	if r.findings != nil {
		return r.findings
	}
	p := problems{rule: finding.CatalogExecution}
	path := specPath.Child("execution")

	p.oneOf(path.Child("images", "pullPolicy"), e.Images.PullPolicy, "Always", "IfNotPresent", "Never")
	p.resources(path.Child("resources"), e.Resources)
	if user := e.Security.RunAsUser; user != nil && *user <= 0 {
		p.add(path.Child("security", "recommendedRunAsUser"), "must be above 0, or bobrapet drops all execution settings; use a non-root user such as 65532")
	}
	p.notNegative(path.Child("job", "recommendedBackoffLimit"), e.Job.BackoffLimit)
	p.notNegative(path.Child("job", "recommendedTtlSecondsAfterFinished"), e.Job.TTL)
	p.oneOf(path.Child("job", "recommendedRestartPolicy"), e.Job.RestartPolicy, "Never", "OnFailure")
	p.notNegative(path.Child("retry", "recommendedMaxRetries"), e.Retry.MaxRetries)
	p.oneOf(path.Child("retry", "recommendedBackoff"), strings.ToLower(strings.TrimSpace(e.Retry.Backoff)), backoffs...)
	p.delays(path.Child("retry", "recommendedBaseDelay"), e.Retry.BaseDelay, path.Child("retry", "recommendedMaxDelay"), e.Retry.MaxDelay)
	p.duration(path.Child("timeout"), e.Timeout)
	p.ports(path.Child("service", "ports"), e.Service.Ports)
	for _, name := range []string{"liveness", "readiness", "startup"} {
		p.probe(path.Child("probes", name), name, e.Probes[name])
	}
	p.notNegative(path.Child("storage", "timeoutSeconds"), e.Storage.TimeoutSeconds)
	return p.found
}

func (p *problems) resources(path *field.Path, amounts map[string]string) {
	amount := func(name string) *resource.Quantity {
		if amounts[name] == "" {
			return nil
		}
		q, err := untyped.ParseQuantity(amounts[name])
		if err != nil {
			p.add(path.Child(name), "%s %v", finding.Quote(amounts[name]), err)
			return nil
		}
		p.notNegative(path.Child(name), int64(q.Sign()))
		return &q
	}
	for _, kind := range []string{"Cpu", "Memory"} {
		amount("min" + kind + "Request")
		request := amount("recommended" + kind + "Request")
		limit := amount("recommended" + kind + "Limit")
		if request != nil && limit != nil && request.Cmp(*limit) > 0 {
			p.add(path.Child("recommended"+kind+"Request"), "%s is above the limit of %s, so no pod can be created; lower it", request, limit)
		}
	}
}

// oneOf takes an empty value as unset.
func (p *problems) oneOf(path *field.Path, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		p.add(path, "%s is not allowed; %s", finding.Quote(value), finding.Hint(value, allowed, "use one of "+finding.List(allowed)))
	}
}

func (p *problems) notNegative(path *field.Path, n int64) {
	if n < 0 {
		p.add(path, "must not be negative")
	}
}

func (p *problems) duration(path *field.Path, text string) time.Duration {
	if text == "" {
		return 0
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		p.add(path, `%s is not a duration; write it like "30s" or "1h30m"`, finding.Quote(text))
	}
	p.notNegative(path, int64(d))
	return d
}

func (p *problems) delays(basePath *field.Path, base string, maxPath *field.Path, most string) {
	first := p.duration(basePath, strings.TrimSpace(base))
	last := p.duration(maxPath, strings.TrimSpace(most))
	if 0 < last && last < first {
		p.add(maxPath, "%s is below the base delay of %s; raise it", last, first)
	}
}
