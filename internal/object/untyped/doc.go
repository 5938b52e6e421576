// Package untyped decodes, measures and describes JSON that has no Go type. Objects stay
// untyped in Gantry, so that fields which are newer than Gantry survive.
package untyped
