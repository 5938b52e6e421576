package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/telemetry"
)

const (
	// maxCalls bounds the questions in flight, over all reviews.
	maxCalls = 16
	// maxBodyBytes is the size of manifest that every registry must take.
	maxBodyBytes = 4 << 20
	// loginFor is how long an idle login is kept. A puller renews a token that has expired.
	loginFor = 5 * time.Minute
)

// call puts a question about a repository.
func (c *Client) call(ctx context.Context, repository name.Repository, ask func(*remote.Puller) error) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return explain(ctx, ctx.Err())
	}
	credentials, err := credentialsFor(ctx, repository)
	if err != nil {
		return explain(ctx, err)
	}
	key := login{repository: repository.String(), credentials: *credentials}
	puller, err := c.pullerOf(key)
	if err != nil {
		return explain(ctx, err)
	}
	err = ask(puller)
	// A puller is shared only once it has logged in, so that no review waits on the deadline of another.
	if err == nil || errors.Is(err, image.ErrAbsent) || errors.As(err, &image.UnsignedError{}) {
		c.logins.Add(key, puller, loginFor)
	} else {
		c.logins.Remove(key)
	}
	return explain(ctx, err)
}

// login is the key of a puller, which holds the token that a registry has given for some credentials.
type login struct {
	repository  string
	credentials authn.AuthConfig
}

func (c *Client) pullerOf(key login) (*remote.Puller, error) {
	if loggedIn, ok := c.logins.Get(key); ok {
		return loggedIn.(*remote.Puller), nil
	}
	auth := authn.Anonymous
	if key.credentials != (authn.AuthConfig{}) {
		auth = authn.FromConfig(key.credentials)
	}
	return remote.NewPuller(
		remote.WithAuth(auth), remote.WithTransport(smallBodies{}), remote.WithUserAgent("gantry/"+telemetry.Version()),
		remote.WithRetryBackoff(quickRetries), remote.WithJobs(maxCalls),
	)
}

// quickRetries end well within a review's time, so that a registry's refusal is reported as that and not as silence.
var quickRetries = remote.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: 3}

// smallBodies fails the read of an answer that is past the limit.
type smallBodies struct{}

func (smallBodies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := remote.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxBodyBytes)
	}
	return response, err
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.StatusCode
	}
	return 0
}

func absentIfNotFound(err error) error {
	if statusOf(err) == http.StatusNotFound {
		return image.ErrAbsent
	}
	return err
}

// explain uses Gantry's own words, since a server's and a URL can hold a token.
func explain(ctx context.Context, err error) error {
	switch status := statusOf(err); {
	case err == nil, errors.Is(err, image.ErrAbsent), errors.As(err, &image.UnsignedError{}), errors.Is(err, ErrNoRoot):
		return err
	case ctx.Err() != nil:
		return errors.New("the registry did not answer in time")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("the registry answered %d, as it does if the repository does not exist or Gantry has no credentials for it", status)
	case status == http.StatusTooManyRequests:
		return errors.New("the registry answered 429, as it does past its rate limit")
	case status != 0:
		return fmt.Errorf("the registry answered %d", status)
	case errors.As(err, new(*http.MaxBytesError)):
		return fmt.Errorf("the registry's answer is larger than the limit of %d MiB", maxBodyBytes>>20)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the registry's certificate is not trusted")
	case errors.As(err, new(net.Error)):
		return errors.New("the registry could not be reached")
	}
	return errors.New("the registry's answer or the Docker config could not be read")
}
