package fit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// amounts are in thousandths, so that fractional CPUs are exact.
type amounts map[corev1.ResourceName]int64

// maxAmount is a petabyte. Larger ones are cut to it, so that a few can be added up.
const maxAmount = 1e18

func thousandths(quantity resource.Quantity) int64 {
	if quantity.AsApproximateFloat64()*1000 >= maxAmount {
		return maxAmount
	}
	return max(0, quantity.MilliValue())
}

func amountsOf(list corev1.ResourceList) amounts {
	all := make(amounts, len(list))
	for name, quantity := range list {
		all[name] = thousandths(quantity)
	}
	return all
}

// addTimes adds some amounts as often as there are pods.
func (a amounts) addTimes(b amounts, pods int) {
	for name, amount := range b {
		if pods > 0 && amount > (maxAmount-a[name])/int64(pods) {
			a[name] = maxAmount
		} else {
			a[name] += amount * int64(pods)
		}
	}
}

func (a amounts) add(b amounts) { a.addTimes(b, 1) }

func (a amounts) names() []corev1.ResourceName { return slices.Sorted(maps.Keys(a)) }

// format spells bytes in powers of two, also under a quota's name such as requests.memory.
func format(name corev1.ResourceName, thousandths int64) string {
	for _, bytes := range []string{"memory", "storage", corev1.ResourceHugePagesPrefix} {
		if strings.Contains(string(name), bytes) {
			return resource.NewQuantity(thousandths/1000, resource.BinarySI).String()
		}
	}
	return strconv.FormatFloat(float64(thousandths)/1000, 'f', -1, 64)
}

// Plural returns a text such as "1 node" or "2 nodes".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
