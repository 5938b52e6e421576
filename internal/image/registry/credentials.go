package registry

import (
	"context"
	"os"
	"path/filepath"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	kubelet "github.com/google/go-containerregistry/pkg/authn/kubernetes"
	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
)

// credentialsFor reads the Docker config as the kubelet does, with its globs and path prefixes.
// Where no entry matches it reads it as Docker does, which may ask a credential helper.
func credentialsFor(ctx context.Context, repository name.Repository) (*authn.AuthConfig, error) {
	text, _ := os.ReadFile(configFile()) // Docker's reading reports one that exists and cannot be read
	pullSecret := corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: text}}
	if keychain, err := kubelet.NewFromPullSecrets(ctx, []corev1.Secret{pullSecret}); err == nil {
		found, err := resolve(ctx, keychain, repository)
		if err == nil && *found != (authn.AuthConfig{}) {
			return found, nil
		}
	}
	return resolve(ctx, authn.DefaultKeychain, repository)
}

func configFile() string {
	folder := os.Getenv(dockerconfig.EnvOverrideConfigDir)
	if folder == "" {
		folder = dockerconfig.Dir()
	}
	return filepath.Join(folder, dockerconfig.ConfigFileName)
}

func resolve(ctx context.Context, keychain authn.Keychain, repository name.Repository) (*authn.AuthConfig, error) {
	authenticator, err := authn.Resolve(ctx, keychain, repository)
	if err != nil {
		return nil, err
	}
	return authn.Authorization(ctx, authenticator)
}
