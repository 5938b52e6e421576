package cluster

import (
	"bytes"
	"hash/maphash"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// maxKeptBytes is twice the largest published template.
const maxKeptBytes = 16 << 10

// Stored is an object of a judged kind that has not been decoded. Users choose
// how large and dense those are, and decoded a few hundred could fill the
// server's memory. [Live.Load] returns the whole. It is never changed.
type Stored struct {
	metav1.TypeMeta
	// ObjectMeta has only the object's identity, versions and deletion time.
	metav1.ObjectMeta
	// Template is the one that an instance refers to.
	Template string
	// AnnotationsHash changes when an annotation does.
	AnnotationsHash uint64
	// StatusHash changes when the status does.
	StatusHash uint64

	// isOwned says that it has a controller.
	isOwned bool
	// text is the object as JSON. A watch drops it where it is large.
	text []byte
}

// storedFields leaves out of an object what nothing that is stored is judged by.
type storedFields struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace         string            `json:"namespace,omitempty"`
		Name              string            `json:"name"`
		UID               types.UID         `json:"uid"`
		ResourceVersion   string            `json:"resourceVersion"`
		Generation        int64             `json:"generation"`
		DeletionTimestamp *metav1.Time      `json:"deletionTimestamp,omitzero"`
		OwnerReferences   jsontext.Value    `json:"ownerReferences,omitzero"`
		Labels            jsontext.Value    `json:"labels,omitzero"`
		Annotations       map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec   jsontext.Value `json:"spec,omitzero"`
	Status jsontext.Value `json:"status,omitzero"`
}

var hashSeed = maphash.MakeSeed()

// UnmarshalJSON reads the API server's JSON of an object.
func (s *Stored) UnmarshalJSON(raw []byte) error {
	var fields storedFields
	if err := jsonv2.Unmarshal(raw, &fields, untyped.Lenient); err != nil {
		return err
	}
	meta := fields.Metadata
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	text, err := jsonv2.Marshal(fields, untyped.Lenient)
	*s = Stored{
		TypeMeta: metav1.TypeMeta{APIVersion: fields.APIVersion, Kind: fields.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID,
			ResourceVersion: meta.ResourceVersion, Generation: meta.Generation, DeletionTimestamp: meta.DeletionTimestamp,
		},
		Template:   templateOf(fields),
		text:       text,
		isOwned:    bytes.Contains(meta.OwnerReferences, []byte(`"controller":true`)),
		StatusHash: maphash.Bytes(hashSeed, fields.Status),
	}
	for key, value := range meta.Annotations {
		s.AnnotationsHash ^= maphash.Comparable(hashSeed, [2]string{key, value})
	}
	if end, isBookmark := meta.Annotations[metav1.InitialEventsAnnotationKey]; isBookmark {
		s.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: end} // the informer waits for it
	}
	return err
}

func templateOf(fields storedFields) string {
	var spec struct {
		TemplateRef struct {
			Name string `json:"name"`
		} `json:"templateRef"`
	}
	_ = jsonv2.Unmarshal(fields.Spec, &spec, untyped.Lenient) // a spec without one names no template
	if fields.Kind == catalog.KindEngram {
		return strings.TrimSpace(spec.TemplateRef.Name) // bobrapet trims only an Engram's
	}
	return spec.TemplateRef.Name
}

// DeepCopyObject shares what is never changed.
func (s *Stored) DeepCopyObject() runtime.Object {
	copied := *s
	return &copied
}

// compact returns the object as a watch keeps it.
func (s *Stored) compact() *Stored {
	kept := *s
	if len(kept.text) > maxKeptBytes {
		kept.text = nil
	}
	return &kept
}
