package repo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// GitRoot returns the top of the repository that holds a path, or "".
func GitRoot(path string) string {
	if isGitRoot(path) {
		return absolute(path)
	}
	for folder := range foldersAbove(path) {
		if isGitRoot(folder) {
			return absolute(folder)
		}
	}
	return ""
}

// isGitRoot knows the .git file of a worktree or a submodule too.
func isGitRoot(folder string) bool {
	return isRegular(filepath.Join(folder, ".git")) || exists(filepath.Join(folder, ".git", "HEAD"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkout is a revision in a temporary folder.
type checkout struct {
	folder, workTree string
	// root is the counterpart of the input's.
	root string
}

func (c *checkout) inWorkTree(path string) string {
	below, _ := filepath.Rel(c.folder, path)
	return filepath.Join(c.workTree, below)
}

func (c *checkout) counterpart(path string) string {
	below, _ := filepath.Rel(c.workTree, absolute(path))
	return filepath.Join(c.folder, below)
}

// ReadRevision reads the paths of an input as they were in a git revision. It changes nothing in the repository.
func ReadRevision(in Input, revision string) (Contents, error) {
	root := commonFolder(in.Paths)
	if root == "" {
		return Contents{}, errors.New("stdin has no earlier revision; give --base a file with the earlier manifests")
	}
	workTree := GitRoot(root)
	if workTree == "" {
		return Contents{}, fmt.Errorf("--base %s is not a file or a folder, and the input is not in one git repository", finding.Quote(revision))
	}
	tree, err := git(workTree, nil, "rev-parse", "--verify", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return Contents{}, fmt.Errorf("--base %s is neither a path nor a revision that git has; in a shallow clone, fetch it first (%w)",
			finding.Quote(revision), err)
	}
	tree = strings.TrimSpace(tree)

	temporary, err := os.MkdirTemp("", "gantry-base-")
	if err != nil {
		return Contents{}, err
	}
	defer func() { _ = os.RemoveAll(temporary) }()
	c := &checkout{folder: filepath.Join(temporary, filepath.Base(workTree)), workTree: workTree}
	c.root = c.counterpart(root)
	if err := c.fill(tree); err != nil {
		return Contents{}, err
	}

	earlier := Input{Exclude: in.Exclude, checkout: c}
	moves := movesSince(workTree, tree)
	for _, path := range in.Paths {
		if path != Stdin {
			earlier.Paths = append(earlier.Paths, c.pathsOf(absolute(path), moves)...)
		}
	}
	contents, err := Read(earlier)
	for i, o := range contents.Objects {
		contents.Objects[i] = o.withRoute(c.inWorkTree)
	}
	// What has moved out of the input is not deleted.
	contents.Objects = slices.DeleteFunc(contents.Objects, func(o Object) bool {
		now, hasMoved := moves[c.inWorkTree(o.File)]
		return hasMoved && !slices.ContainsFunc(in.Paths, func(path string) bool { return isWithin(now, absolute(path)) })
	})
	return contents, err
}

// fill uses an index of its own, which as .git also marks the top of the checkout.
func (c *checkout) fill(tree string) error {
	if err := os.Mkdir(c.folder, 0o700); err != nil {
		return err
	}
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(c.folder, ".git"), "GIT_LFS_SKIP_SMUDGE=1"}
	_, err := git(c.workTree, env, "--work-tree="+c.folder, "read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", tree)
	return err
}

// pathsOf returns what a path was. One that is new may have been moved from elsewhere.
func (c *checkout) pathsOf(path string, moves map[string]string) (paths []string) {
	if exists(c.counterpart(path)) {
		return []string{c.counterpart(path)}
	}
	for before, now := range moves {
		if isWithin(now, path) {
			paths = append(paths, c.counterpart(before))
		}
	}
	slices.Sort(paths)
	return paths
}

// movesSince maps files of a tree to where they are now.
func movesSince(workTree, tree string) map[string]string {
	listed, _ := git(workTree, nil, "diff-index", "--find-renames", "--diff-filter=R", "--name-status", "-z", tree) // without them, what has moved counts as new
	moves := map[string]string{}
	for move := range slices.Chunk(strings.Split(listed, "\x00"), 3) {
		if len(move) == 3 {
			moves[filepath.Join(workTree, move[1])] = filepath.Join(workTree, move[2])
		}
	}
	return moves
}

func git(folder string, env []string, args ...string) (string, error) {
	command := exec.Command("git", append([]string{"-C", folder, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"}, args...)...)
	command.Env = append(os.Environ(), env...)
	var complaint strings.Builder
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		firstLine, _, _ := strings.Cut(complaint.String(), "\n")
		return "", fmt.Errorf("git: %s", cmp.Or(firstLine, err.Error()))
	}
	return string(output), nil
}
