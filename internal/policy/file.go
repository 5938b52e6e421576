package policy

import (
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// APIVersion is the one format of the policy file so far.
const APIVersion = "gantry.admission/v1alpha1"

// file is the policy file as it is written. docs/policy.md explains each key.
type file struct {
	APIVersion *string `json:"apiVersion"`
	Kind       *string `json:"kind"`
	// Metadata is for tools such as kustomize, and is not read.
	Metadata jsontext.Value `json:"metadata"`
	Enforce  []*string      `json:"enforce"`
	Rules    fileActions    `json:"rules"`
	Images   struct {
		Registries  []string      `json:"registries"`
		Signatures  []fileSigners `json:"signatures"`
		TrustedRoot string        `json:"trustedRoot"`
	} `json:"images"`
	Custom     []fileRule      `json:"custom"`
	Exceptions []fileException `json:"exceptions"`
	Controller struct {
		Users []*string `json:"users"`
	} `json:"controller"`
	Resolve struct {
		Default *string `json:"default"`
		GitOps  *string `json:"gitops"`
	} `json:"resolve"`
	GitOps struct {
		Users []*string `json:"users"`
	} `json:"gitops"`
	Preflight struct {
		Kinds []string `json:"kinds"`
	} `json:"preflight"`
	Capacity *struct {
		Pools []filePool `json:"pools"`
	} `json:"capacity"`
	Scopes []fileScope `json:"scopes"`
	Exempt struct {
		Users  []*string `json:"users"`
		Groups []*string `json:"groups"`
	} `json:"exempt"`
}

type filePool struct {
	Name     string            `json:"name"`
	MaxNodes *int32            `json:"maxNodes"`
	Labels   map[string]string `json:"labels"`
	Taints   []struct {
		Key    string  `json:"key"`
		Value  string  `json:"value"`
		Effect *string `json:"effect"`
	} `json:"taints"`
	// Allocatable has numbers and texts.
	Allocatable map[string]jsontext.Value `json:"allocatable"`
}

type fileScope struct {
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	Namespaces        []*string             `json:"namespaces"`
	Rules             fileActions           `json:"rules"`
	Images            struct {
		Registries []string `json:"registries"`
	} `json:"images"`
}

type fileRule struct {
	ID                string      `json:"id"`
	Kinds             []string    `json:"kinds"`
	Expression        string      `json:"expression"`
	Message           string      `json:"message"`
	MessageExpression string      `json:"messageExpression"`
	Path              string      `json:"path"`
	Owner             string      `json:"owner"`
	Action            *fileAction `json:"action"`
}

type fileSigners struct {
	Images     []string     `json:"images"`
	PublicKeys []string     `json:"publicKeys"`
	Keyless    *fileKeyless `json:"keyless"`
	Repository string       `json:"repository"`
}

type fileKeyless struct {
	Issuer        string `json:"issuer"`
	Subject       string `json:"subject"`
	SubjectRegExp string `json:"subjectRegExp"`
}

type fileException struct {
	Rules     []string `json:"rules"`
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Reason    string   `json:"reason"`
	Expires   string   `json:"expires"`
}

type fileActions map[string]*fileAction

type fileAction string

// UnmarshalJSON also takes false, which is how YAML 1.1 reads a bare off.
func (a *fileAction) UnmarshalJSON(raw []byte) error {
	switch {
	case string(raw) == "false":
		*a = fileAction(finding.Off)
	case jsontext.Value(raw).Kind() == '"':
		return jsonv2.Unmarshal(raw, (*string)(a))
	default:
		*a = fileAction(raw) // it is refused later, with the actions to choose from
	}
	return nil
}
