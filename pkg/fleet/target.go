package fleet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Target is a Workflow's spec.orchestration.target. The zero value selects
// every schedulable GPU node.
type Target struct {
	NodeSelector     map[string]string                `json:"nodeSelector,omitempty"`
	MatchExpressions []corev1.NodeSelectorRequirement `json:"matchExpressions,omitempty"`
	NodeNames        []string                         `json:"nodeNames,omitempty"`
	TaintSelectors   []TaintSelector                  `json:"taintSelectors,omitempty"`
}

// TaintSelector selects nodes that have a taint. An empty value or effect
// matches any.
type TaintSelector struct {
	// +kubebuilder:validation:MinLength=1
	Key    string             `json:"key"`
	Value  string             `json:"value,omitempty"`
	Effect corev1.TaintEffect `json:"effect,omitempty"`
}

// SelectsCordoned reports whether the target asks for cordoned nodes, which
// are otherwise left out.
func (t Target) SelectsCordoned() bool {
	return slices.ContainsFunc(t.TaintSelectors, func(s TaintSelector) bool {
		return s.Key == corev1.TaintNodeUnschedulable
	})
}

// Filter names the step that left a node out.
type Filter string

// The filters, in the order in which they apply.
const (
	ByNodeSelector     Filter = "nodeSelector"
	ByMatchExpressions Filter = "matchExpressions"
	ByNodeNames        Filter = "nodeNames"
	ByTaintSelectors   Filter = "taintSelectors"
	ByGPUPresence      Filter = "no " + LabelGPUPresent + " label"
	ByCordon           Filter = "cordoned"
	ByArchitecture     Filter = "another GPU architecture"
)

type filter struct {
	name  Filter
	keeps func(*corev1.Node) bool
}

func (t Target) filters() []filter {
	selector := labels.SelectorFromValidatedSet(t.NodeSelector)
	expressions, _ := t.expressions()
	names := sets.New(t.NodeNames...)
	cordoned := t.SelectsCordoned()
	return []filter{
		{name: ByNodeSelector, keeps: func(n *corev1.Node) bool { return selector.Matches(labels.Set(n.Labels)) }},
		{name: ByMatchExpressions, keeps: func(n *corev1.Node) bool { return expressions.Matches(labels.Set(n.Labels)) }},
		{name: ByNodeNames, keeps: func(n *corev1.Node) bool { return names.Len() == 0 || names.Has(n.Name) }},
		{name: ByTaintSelectors, keeps: t.hasTaints},
		{name: ByGPUPresence, keeps: func(n *corev1.Node) bool { return n.Labels[LabelGPUPresent] == "true" }},
		{name: ByCordon, keeps: func(n *corev1.Node) bool { return cordoned || !n.Spec.Unschedulable }},
	}
}

// expressions returns a selector that matches no node, and the reason, if one
// requirement is not a valid label selector.
func (t Target) expressions() (labels.Selector, error) {
	var all []labels.Requirement
	for i, e := range t.MatchExpressions {
		one, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: e.Key, Operator: metav1.LabelSelectorOperator(e.Operator), Values: e.Values},
		}})
		if err != nil {
			return labels.Nothing(), fmt.Errorf("matchExpressions[%d] can match no node: %w", i, err)
		}
		requirements, _ := one.Requirements()
		all = append(all, requirements...)
	}
	return labels.NewSelector().Add(all...), nil
}

func (t Target) hasTaints(node *corev1.Node) bool {
	for _, s := range t.TaintSelectors {
		found := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Key == s.Key && (s.Value == "" || taint.Value == s.Value) && (s.Effect == "" || taint.Effect == s.Effect)
		})
		if !found {
			return false
		}
	}
	return true
}
