package cluster

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
)

// nodeList is the watched nodes in the order of their names. In a large cluster some node is always
// changing, and listing the cache anew for each change would cost more than all else in a review.
// A node that has not changed keeps its pointer.
type nodeList struct {
	mutex sync.Mutex
	nodes []*corev1.Node
}

func (l *nodeList) find(name string) (index int, exists bool) {
	return slices.BinarySearchFunc(l.nodes, name, func(node *corev1.Node, name string) int { return strings.Compare(node.Name, name) })
}

func (l *nodeList) put(node *corev1.Node) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if i, exists := l.find(node.Name); exists {
		l.nodes[i] = node
	} else {
		l.nodes = slices.Insert(l.nodes, i, node)
	}
}

func (l *nodeList) remove(deleted any) {
	name, _ := toolscache.DeletionHandlingMetaNamespaceKeyFunc(deleted) // a node has one
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if i, exists := l.find(name); exists {
		l.nodes = slices.Delete(l.nodes, i, i+1)
	}
}

func (l *nodeList) snapshot() []*corev1.Node {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.nodes)
}

// differing returns the nodes that only one of two snapshots has, in both versions where one has changed.
func differing(a, b []*corev1.Node) (nodes []*corev1.Node) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		case a[0].Name <= b[0].Name:
			nodes, a = append(nodes, a[0]), a[1:]
		default:
			nodes, b = append(nodes, b[0]), b[1:]
		}
	}
	return slices.Concat(nodes, a, b)
}
