package admission

import (
	"context"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

const (
	backupName = "gantry-last-policy"
	// backupOf has the file's name, so that a mistyped flag does not start a server on some other policy.
	backupOf      = "gantry.admission/backup-of"
	backupTimeout = 10 * time.Second
)

// policyBackup is a ConfigMap of the install. A pod's own disk would not do, since a new pod must be able to start too.
type policyBackup struct {
	configMaps corev1client.ConfigMapInterface
	file       string
}

func (b policyBackup) Save(ctx context.Context, data map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, backupTimeout)
	defer cancel()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored, err := b.configMaps.Get(ctx, backupName, metav1.GetOptions{})
		if err != nil || stored.Annotations[backupOf] == b.file && maps.Equal(stored.Data, data) {
			return err
		}
		stored.Data = data
		metav1.SetMetaDataAnnotation(&stored.ObjectMeta, backupOf, b.file)
		_, err = b.configMaps.Update(ctx, stored, metav1.UpdateOptions{})
		return err
	})
}

func (b policyBackup) Restore(ctx context.Context) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, backupTimeout)
	defer cancel()
	stored, err := b.configMaps.Get(ctx, backupName, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if stored.Annotations[backupOf] != b.file {
		return nil, fmt.Errorf("the ConfigMap %s has no copy of %s", backupName, b.file)
	}
	return stored.Data, nil
}
