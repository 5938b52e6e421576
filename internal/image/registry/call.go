package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/image/cosign"
	"github.com/gantry-admission/gantry/internal/version"
)

const (
	// maxCalls bounds the questions in flight, over all reviews.
	maxCalls = 16
	// maxBodyBytes is the size of manifest that every registry must take.
	maxBodyBytes = 4 << 20
)

// call gives each question its own puller, since one keeps credentials and failures for good.
func (c *Client) call(ctx context.Context, ask func(*remote.Puller, []remote.Option) error) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return explain(ctx, ctx.Err())
	}
	options := []remote.Option{
		remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithTransport(smallBodies{}), remote.WithUserAgent("gantry/" + version.String()),
	}
	puller, err := remote.NewPuller(options...)
	if err == nil {
		err = ask(puller, append(options, remote.Reuse(puller)))
	}
	return explain(ctx, err)
}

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
	case err == nil, errors.Is(err, image.ErrAbsent), errors.As(err, &image.UnsignedError{}), errors.Is(err, cosign.ErrNoRoot):
		return err
	case ctx.Err() != nil:
		return errors.New("the registry did not answer in time")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("the registry answered %d, as it does if the repository does not exist or Gantry has no credentials for it", status)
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
