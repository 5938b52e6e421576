package bench

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
)

var caller = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, MaxIdleConnsPerHost: 8}}

func reviewOf(object, old map[string]any) []byte {
	request := map[string]any{"uid": "1", "namespace": "default", "operation": "CREATE", "kind": map[string]any{"kind": object["kind"]}, "object": object}
	if old != nil {
		request["operation"] = "UPDATE"
		request["oldObject"] = old
	}
	encoded, _ := json.Marshal(map[string]any{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
	return encoded
}

func post(url string, review []byte) (answer []byte) {
	response, err := caller.Post(url, "application/json", bytes.NewReader(review))
	if err != nil {
		panic(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ = io.ReadAll(response.Body) // the caller misses what it looks for
	return answer
}

func allowed(url string, review []byte) bool {
	return bytes.Contains(post(url, review), []byte(`"allowed":true`))
}
