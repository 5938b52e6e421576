package plan

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	lineWidth = 100
	indent    = "  "
)

// The colours of a terminal.
const (
	red    = "31"
	green  = "32"
	yellow = "33"
)

var colours = map[engine.Outlook]string{engine.Starts: green, engine.Scales: green, engine.Waits: yellow, engine.Unknown: yellow, engine.Never: red}

// printer writes to a terminal or a pipe, where nothing can be done about a failed write.
type printer struct {
	out       io.Writer
	hasColour bool
}

// Print writes the report for a person.
func (r Report) Print(out io.Writer, hasColour bool) {
	p := printer{out: out, hasColour: hasColour}
	for i, w := range r.Workloads {
		if i > 0 {
			p.line("")
		}
		isWhole := p.verdict(w)
		if w.Funnel != nil {
			p.line("")
			p.funnel(w.Plan)
		}
		p.paragraph(slices.Concat(sizes(w.Plan), waiting(w.Plan)))
		notes := w.notes()
		if !isWhole && len(notes) == 0 {
			notes = []string{w.Reason}
		}
		p.paragraph(notes)
	}
}

// PrintFunnel writes only that part of a plan, if it has it.
func PrintFunnel(out io.Writer, plan *engine.Plan, hasColour bool) {
	if p := (printer{out: out, hasColour: hasColour}); plan != nil && plan.Funnel != nil {
		p.line("")
		p.funnel(plan)
		p.paragraph(waiting(plan))
	}
}

func (p printer) line(text string) { _, _ = fmt.Fprintln(p.out, strings.TrimRight(text, " ")) }

func (p printer) coloured(colour, text string) string {
	if !p.hasColour {
		return text
	}
	return "\x1b[1;" + colour + "m" + text + "\x1b[0m"
}

// verdict keeps to one line. It is false if the reason had to be cut for that.
func (p printer) verdict(w Workload) (isWhole bool) {
	subject := finding.Printable(w.Kind + " " + w.Namespace + "/" + w.Name)
	reason := finding.Printable(w.Reason)
	room := max(0, lineWidth-utf8.RuneCountInString(subject)-len(w.Outlook)-len(" : "))
	isWhole = utf8.RuneCountInString(reason) <= room
	if !isWhole {
		firstLine, _, _ := strings.Cut(wordwrap.WrapString(reason, uint(max(0, room-len("...")))), "\n")
		reason = firstLine + "..."
	}
	p.line(subject + " " + p.coloured(colours[w.Outlook], finding.Printable(string(w.Outlook))) + ": " + reason)
	return isWhole
}

func (p printer) funnel(plan *engine.Plan) {
	row := func(constraint, nodes, room string, binds bool) {
		text := fmt.Sprintf("%s%-14s  %5s  %-28s", indent, finding.Printable(constraint), nodes, room)
		if binds {
			text += p.coloured(colours[plan.Outlook], "<- binds")
		}
		p.line(text)
	}
	row("CONSTRAINT", "NODES", "ROOM FOR", false)
	for _, stage := range plan.Funnel.Stages {
		room := ""
		if stage.Room != nil {
			room = finding.Plural(*stage.Room, "pod")
		}
		row(stage.Constraint, strconv.Itoa(stage.Nodes), room, stage.Binds)
	}
	for _, allowed := range plan.Allowances {
		row(allowed.Of, "", fmt.Sprintf("%s now, %s ever", amount(&allowed.Now), amount(&allowed.Ever)), allowed.Binds)
	}
}

// paragraph gives each sentence a line, and wraps it.
func (p printer) paragraph(sentences []string) {
	if len(sentences) > 0 {
		p.line("")
	}
	for _, sentence := range sentences {
		wrapped := wordwrap.WrapString(finding.Printable(sentence), lineWidth-2*uint(len(indent)))
		p.line(indent + strings.ReplaceAll(wrapped, "\n", "\n"+indent+indent))
	}
}

func amount(size *int) string {
	switch {
	case size == nil:
		return "not known"
	case *size == 0:
		return "none"
	case *size == engine.MaxPlanned:
		return "any"
	}
	return strconv.Itoa(*size)
}

func sizes(plan *engine.Plan) (sentences []string) {
	if plan.Size != nil && plan.LargestNow != nil {
		sentences = append(sentences, fmt.Sprintf("Asked for %s: %d. Largest that starts now: %s. Largest ever: %s.",
			plan.Size.Name, plan.Size.Value, amount(plan.LargestNow), amount(plan.LargestEver)))
	}
	for _, alternative := range plan.Alternatives {
		sentences = append(sentences, "It would start now with "+alternative+".")
	}
	return sentences
}

func waiting(plan *engine.Plan) (sentences []string) {
	q := plan.Queue
	if plan.Outlook == engine.Waits && plan.Funnel != nil && plan.Funnel.Free != "" {
		sentences = append(sentences, "The nodes that suit it have "+plan.Funnel.Free+" free.")
	}
	if plan.Outlook == engine.Waits && q != nil {
		sentences = append(sentences, fmt.Sprintf("The ClusterQueue %s has %s free, and %s ahead of it.", finding.Quote(q.ClusterQueue), q.Free, finding.Plural(q.Ahead, "workload")))
	}
	switch {
	case q != nil && len(q.Preempted) > 0:
		sentences = append(sentences, "It would preempt "+finding.List(q.Preempted)+".")
	case q != nil && q.Preempts > 0:
		sentences = append(sentences, "It would preempt "+finding.Plural(q.Preempts, "workload")+".")
	case plan.Funnel != nil && plan.Funnel.Preempts:
		sentences = append(sentences, "The scheduler would evict pods of a lower priority for it.")
	}
	return sentences
}

var severity = map[finding.Action]string{finding.Deny: "Error", finding.Warn: "Warning", finding.Audit: "Note"}

func (w Workload) notes() (sentences []string) {
	for _, f := range w.Findings {
		sentences = append(sentences, severity[f.Action]+": "+f.String())
	}
	if len(w.NotChecked) > 0 {
		sentences = append(sentences, "Not checked: "+strings.Join(w.NotChecked, "; "))
	}
	return sentences
}
