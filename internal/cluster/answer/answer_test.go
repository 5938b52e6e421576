package answer

import (
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func status(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func TestDeniedAndCouldNotCheckAreToldApart(t *testing.T) {
	const noPermission = `configmaps is forbidden: User "gantry" cannot create resource "configmaps"`
	for err, want := range map[error]Outcome{
		status(403, noPermission): Unverified,
		status(403, `admission webhook "a" denied the request: `+noPermission):                                             Refused,
		status(403, `configmaps "c" is forbidden: exceeded quota`):                                                         Refused,
		status(500, `Internal error occurred: failed calling webhook "a"`):                                                 Unverified,
		status(403, `configmaps "c" is forbidden: status unknown for quota: q, resources: count/configmaps`):               Unverified,
		status(403, `configmaps "c" is forbidden: not yet ready to handle request`):                                        Unverified,
		status(403, `configmaps "c" is forbidden: ValidatingAdmissionPolicy 'p' denied request: status unknown for quota`): Refused,
		status(429, "too many requests"):                                                                                   Unverified,
		status(422, "invalid"):                                                                                             Refused,
		context.DeadlineExceeded:                                                                                           Unverified,
		errors.New("connection reset"):                                                                                     Unverified,
		apierrors.NewAlreadyExists(schema.GroupResource{}, "c"):                                                            NameTaken,
	} {
		Equal(t, err.Error(), want, Classify(err))
	}
}

func TestEchoedValuesAreCut(t *testing.T) {
	for message, want := range map[string]string{
		`env: Invalid value: [{"name":"A","value":"x\"]: y"}]: reserved`:                  "env: Invalid value: reserved",
		`[a: Invalid value: []v1.EnvVar{v1.EnvVar{Value:"x", From:(*v1.S)(nil)}}: no, b]`: "[a: Invalid value: no, b]",
		`Duplicate value: {"name":"A"}`:                                                   "Duplicate value",
		`name: Invalid value: "Bad[0]": must be lower case`:                               `name: Invalid value: "Bad[0]": must be lower case`,
	} {
		Equal(t, message, want, WithoutValues(message))
	}
}
