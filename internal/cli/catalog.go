package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/cli/browse"
	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func catalogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "catalog", Short: "List and describe the templates of a cluster, or of files", Args: cobra.NoArgs,
		Example: `  gantry catalog list
  gantry catalog show report-sender catalog/`,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	list := func(c *browse.Catalog, _ string) ([]browse.Summary, error) { return c.List(), nil }
	cmd.AddCommand(
		catalogSubcommand("list [PATH...]", "List the templates", list, printTemplates),
		catalogSubcommand("show NAME [PATH...]", "Show a template's parameters and secrets, and an instance to start from", showTemplate, printDetails),
		catalogSubcommand("uses NAME [PATH...]", "List the instances of a template", usesOfTemplate, printUses),
	)
	return cmd
}

func catalogSubcommand[T any](use, short string, ask func(*browse.Catalog, string) (T, error), table func(io.Writer, T)) *cobra.Command {
	names := strings.Count(use, "NAME")
	cmd := &cobra.Command{
		Use: use, Short: short, Long: short + ". With paths it reads those as check does, and otherwise the cluster.",
		Args: cobra.MinimumNArgs(names),
	}
	output := addOutput(cmd, "table", "json", "yaml")
	connection := addConnection(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var c *browse.Catalog
		if paths := args[names:]; len(paths) > 0 {
			c, err = catalogOfFiles(cmd, paths)
		} else {
			c, err = catalogOfCluster(cmd, connection)
		}
		if err != nil {
			return err
		}
		answer, err := ask(c, strings.Join(args[:names], ""))
		if err != nil {
			return err
		}
		if output.value != "table" {
			return encode(cmd.OutOrStdout(), output.value, answer)
		}
		table(cmd.OutOrStdout(), answer)
		return nil
	}
	return cmd
}

func catalogOfFiles(cmd *cobra.Command, paths []string) (*browse.Catalog, error) {
	contents, err := repo.Read(repo.Input{Paths: paths, Stdin: cmd.InOrStdin()})
	for _, fault := range contents.Unreadable {
		printf(cmd.ErrOrStderr(), "Not read: %s\n", fault)
	}
	worlds := repo.FindClusters(contents)
	c := &browse.Catalog{Meet: func(a, b string) bool { return worlds.Nearness(a, b) >= 0 }}
	for _, o := range contents.Objects {
		c.Add(browse.Entry{Unstructured: &unstructured.Unstructured{Object: o.Object()}, File: o.File, Place: o.Place})
	}
	return c, err
}

// catalogOfCluster has the instances of --namespace, or else of all.
func catalogOfCluster(cmd *cobra.Command, connection connection) (*browse.Catalog, error) {
	live, err := connection.live()
	if err != nil {
		return nil, err
	}
	c := &browse.Catalog{Meet: func(_, _ string) bool { return true }}
	for _, kind := range browse.Kinds() {
		err := live.Each(cmd.Context(), kind.GroupVersionKind, *connection.Namespace, func(object *unstructured.Unstructured) error {
			c.Add(browse.Entry{Unstructured: object})
			return nil
		})
		switch {
		case apierrors.IsForbidden(err) && kind.Namespaced && cmd.Name() != "uses":
			printf(cmd.ErrOrStderr(), "Not counted: each %s, since you may not list them; try --namespace\n", kind.Kind)
		case err != nil:
			return nil, err
		}
	}
	return c, nil
}

func showTemplate(c *browse.Catalog, name string) ([]browse.Details, error) {
	if found := c.Show(name); found != nil {
		return found, nil
	}
	return nil, noSuchTemplate(c, name)
}

func usesOfTemplate(c *browse.Catalog, name string) ([]browse.Use, error) {
	uses := c.Uses(name)
	if len(uses) == 0 && c.Show(name) == nil {
		return nil, noSuchTemplate(c, name)
	}
	return uses, nil
}

func noSuchTemplate(c *browse.Catalog, name string) error {
	var names []string
	for _, template := range c.Templates {
		names = append(names, template.GetName())
	}
	return fmt.Errorf("there is no template %s; %s", finding.Quote(name), finding.Hint(name, names, "`gantry catalog list` lists them"))
}

func printTemplates(w io.Writer, templates []browse.Summary) {
	rows := [][]string{{"NAME", "KIND", "VERSION", "MODES", "INSTANCES", "FILE", "DESCRIPTION"}}
	for _, t := range templates {
		rows = append(rows, []string{t.Name, t.Kind, t.Version, strings.Join(t.Modes, ","), strconv.Itoa(t.Instances), t.File, firstLine(t.Description)})
	}
	printFilledColumns(w, rows, "There are no templates.")
}

func printUses(w io.Writer, uses []browse.Use) {
	rows := [][]string{{"NAMESPACE", "KIND", "NAME", "VERSION", "FILE"}}
	for _, use := range uses {
		rows = append(rows, []string{use.Namespace, use.Kind, use.Name, cmp.Or(use.Pinned, "any"), use.File})
	}
	printFilledColumns(w, rows, "No instance uses it.")
}

func printDetails(w io.Writer, all []browse.Details) {
	required := map[bool]string{true: "yes", false: "no"}
	for _, d := range all {
		head := [][]string{
			{d.Kind + ":", d.Name}, {"Version:", d.Version}, {"Modes:", strings.Join(d.Modes, ", ")}, {"Image:", d.Image}, {"File:", d.File},
			{"Description:", firstLine(d.Description)},
		}
		printTable(w, slices.DeleteFunc(head, func(row []string) bool { return row[1] == "" }))

		rows := [][]string{{"PARAMETER", "TYPE", "REQUIRED", "DEFAULT", "ALLOWED", "DESCRIPTION"}}
		for _, p := range d.Parameters {
			rows = append(rows, []string{p.Name, p.Type, required[p.Required], asJSON(p.Default), asJSON(p.Allowed), firstLine(p.Description)})
		}
		printf(w, "\n")
		printFilledColumns(w, rows, "It has no parameters.")

		rows = [][]string{{"SECRET", "REQUIRED", "KEYS", "DESCRIPTION"}}
		for _, secret := range d.Secrets {
			rows = append(rows, []string{secret.Name, required[secret.Required], strings.Join(secret.Keys, ","), firstLine(secret.Description)})
		}
		printf(w, "\n")
		printFilledColumns(w, rows, "It has no secrets.")

		instance, _ := yaml.Marshal(d.Instance) // it was decoded from JSON
		printf(w, "\nAn instance to start from:\n\n%s\n", instance)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return strings.TrimPrefix(string(encoded), "null")
}
