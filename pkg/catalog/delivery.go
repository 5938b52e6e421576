package catalog

// bobrapet checks an Impulse's own delivery policy, but hands the template's to
// the workload unchecked.

import (
	"strings"

	"github.com/gantry-admission/gantry/pkg/finding"
)

type deliveryPolicy struct {
	Dedupe struct {
		Mode        string `json:"mode"`
		KeyTemplate string `json:"keyTemplate"`
	} `json:"dedupe"`
	Retry struct {
		MaxAttempts int64  `json:"maxAttempts"`
		BaseDelay   string `json:"baseDelay"`
		MaxDelay    string `json:"maxDelay"`
		Backoff     string `json:"backoff"`
	} `json:"retry"`
}

func (t *Template) checkDelivery() []finding.Finding {
	var d deliveryPolicy
	r := reader{spec: t.spec}
	r.read(&d, finding.CatalogExecution, "deliveryPolicy")
	if r.findings != nil {
		return r.findings
	}
	p := problems{rule: finding.CatalogExecution}
	dedupe := specPath.Child("deliveryPolicy", "dedupe")
	retry := specPath.Child("deliveryPolicy", "retry")

	p.oneOf(dedupe.Child("mode"), d.Dedupe.Mode, "none", "token", "key")
	switch byKey, hasKey := d.Dedupe.Mode == "key", strings.TrimSpace(d.Dedupe.KeyTemplate) != ""; {
	case byKey && !hasKey:
		p.add(dedupe.Child("keyTemplate"), `is missing; mode "key" needs it`)
	case hasKey && !byKey:
		p.add(dedupe.Child("keyTemplate"), `is used only by mode "key"; set that mode, or remove it`)
	}
	p.notNegative(retry.Child("maxAttempts"), d.Retry.MaxAttempts)
	p.oneOf(retry.Child("backoff"), d.Retry.Backoff, backoffs...)
	p.delays(retry.Child("baseDelay"), d.Retry.BaseDelay, retry.Child("maxDelay"), d.Retry.MaxDelay)
	return p.found
}
