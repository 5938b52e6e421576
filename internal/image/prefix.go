package image

import (
	"errors"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

// anyLabel in a prefix stands for one label of a host.
const anyLabel = "*"

func isListed(image reference.Named, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return covers(prefix, image) })
}

// covers matches whole labels and path segments, so ghcr.io/acme does not cover ghcr.io/acme-labs.
func covers(prefix string, image reference.Named) bool {
	host, path, _ := strings.Cut(prefix+"/", "/")
	labelMatches := func(wanted, label string) bool { return wanted == label || wanted == anyLabel }
	labels := strings.Split(strings.ToLower(reference.Domain(image)), ".")
	return slices.EqualFunc(strings.Split(host, "."), labels, labelMatches) && strings.HasPrefix(reference.Path(image)+"/", path)
}

// NormalizePrefix spells an entry of a policy's list as image names are
// spelled: with its host, and with docker.io for Docker Hub.
func NormalizePrefix(entry string) (string, error) {
	const (
		suffix  = "/a/b" // keeps Docker Hub from adding library/
		standIn = "any-label"
	)
	host, path, _ := strings.Cut(strings.TrimSuffix(entry, "/")+suffix, "/")
	labels := strings.Split(host, ".")
	// A wildcard in the last two labels would let anyone register a host that it covers.
	for i := range max(0, len(labels)-2) {
		if labels[i] == anyLabel {
			labels[i] = standIn
		}
	}
	named, err := reference.ParseNormalizedNamed(strings.Join(labels, ".") + "/" + path)
	if err != nil || !reference.IsNameOnly(named) {
		return "", errors.New(`must be a host with an optional path, such as "nvcr.io", "ghcr.io/acme" or "*.azurecr.io", with no scheme or tag; * can only be a whole label of the host, before its last two`)
	}
	if !strings.Contains(host, anyLabel) {
		host = reference.Domain(named)
	}
	return strings.ToLower(strings.TrimSuffix(host+"/"+reference.Path(named), suffix)), nil
}
