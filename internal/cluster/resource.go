package cluster

import (
	"context"
	"io"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

const itemsPerPage = 500

// resource reads one judged kind from the API server, as Stored objects. A kind that is not served answers NotFound.
type resource struct {
	client        rest.Interface
	group, plural string
}

func newResource(config *rest.Config, kind schema.GroupVersionKind) (resource, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(kind, &Stored{})
	metav1.AddToGroupVersion(scheme, kind.GroupVersion())
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})

	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", new(kind.GroupVersion())
	if kind.Group == corev1.GroupName {
		config.APIPath = "/api"
	}
	config.ContentType = runtime.ContentTypeJSON
	config.AcceptContentTypes = runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return resource{client: client, group: kind.Group, plural: plural.Resource}, err
}

func (r resource) request() *rest.Request { return r.client.Get().Resource(r.plural) }

// get returns nil if there is no such object. A namespaced one is listed by its
// name, since the install lets Gantry list instances and Workflows but not get them.
func (r resource) get(ctx context.Context, key types.NamespacedName) (found *Stored, err error) {
	switch {
	case !isName(key.Name):
	case key.Namespace == "":
		found = &Stored{}
		err = r.request().Name(key.Name).Do(ctx).Into(found)
	default:
		byName := r.request().Namespace(key.Namespace).Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", key.Name).String())
		_, err = streamList(ctx, byName, func(s *Stored) error {
			found = s
			return nil
		})
	}
	if isAbsent(err) {
		return nil, nil
	}
	return found, err
}

// each visits every object, and holds one at a time. It returns the version of the list.
func (r resource) each(ctx context.Context, visit func(*Stored) error) (version string, _ error) {
	return r.eachIn(ctx, metav1.NamespaceAll, visit)
}

func (r resource) eachIn(ctx context.Context, namespace string, visit func(*Stored) error) (version string, _ error) {
	for next := ""; ; {
		page, err := streamList(ctx, r.request().NamespaceIfScoped(namespace, namespace != "").Param("limit", strconv.Itoa(itemsPerPage)).Param("continue", next), visit)
		if err != nil || page.Continue == "" {
			return page.ResourceVersion, err
		}
		next = page.Continue
	}
}

// census is how many objects there are at a version. The count is -1 where the API server does not say.
type census struct {
	version string
	count   int64
}

// count reads the metadata of one object, however many there are.
func (r resource) count(ctx context.Context) (census, error) {
	const onlyMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	var c census
	page, err := streamList(ctx, r.request().Param("limit", "1").SetHeader("Accept", onlyMetadata), func(*Stored) error {
		c.count++
		return nil
	})
	c.version = page.ResourceVersion
	if page.RemainingItemCount != nil {
		c.count += *page.RemainingItemCount
	} else if page.Continue != "" {
		c.count = -1
	}
	return c, err
}

func (r resource) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	options.Watch = true
	return r.request().VersionedParams(&options, metav1.ParameterCodec).Watch(ctx)
}

func streamList(ctx context.Context, request *rest.Request, visit func(*Stored) error) (metav1.ListMeta, error) {
	body, err := request.Stream(ctx)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer func() {
		_, _ = io.CopyN(io.Discard, body, 1) // the newline, so that the connection is reused
		_ = body.Close()
	}()
	list := struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    itemStream      `json:"items"`
	}{Items: itemStream{visit: visit}}
	err = jsonv2.UnmarshalDecode(jsontext.NewDecoder(body, untyped.Lenient), &list)
	if ctx.Err() != nil {
		return list.Metadata, ctx.Err()
	}
	return list.Metadata, err
}

// itemStream hands on each item of a list as it is read.
type itemStream struct{ visit func(*Stored) error }

func (s *itemStream) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	opening, err := decoder.ReadToken()
	if err != nil || opening.Kind() == 'n' {
		return err
	}
	for decoder.PeekKind() != ']' {
		item := &Stored{}
		if err := jsonv2.UnmarshalDecode(decoder, item); err != nil {
			return err
		}
		if err := s.visit(item); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}
