"""What a file is for, as its path tells."""

from pathspec import GitIgnoreSpec


def _matching(patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns.split())


LOCK_FILES = _matching("""
    *.lock *.lockfile package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum
    packages.lock.json Package.resolved pylock.toml
""")
GENERATED = _matching("""
    *.min.js *.min.css *.js.map *.css.map *.pb.go *_pb2.py *_pb2_grpc.py *.generated.*
    __generated__/
""")
DEPENDENCY_LISTS = _matching("""
    requirements*.txt requirements*.in **/requirements/*.txt constraints*.txt Pipfile setup.py
    environment.yml go.mod Gemfile *.gemspec pom.xml build.gradle build.gradle.kts *.csproj
    libs.versions.toml Package.swift Podfile pubspec.yaml mix.exs .gitmodules
""")
# These hold other settings too.
MANIFESTS = _matching("package.json composer.json pyproject.toml Cargo.toml")
CI_AND_HOOKS = _matching("""
    /.github/workflows/ /.github/actions/ /.gitea/workflows/ /.forgejo/workflows/ /.circleci/
    /.buildkite/ /.ci/ /.woodpecker* .gitlab-ci.yml .travis.yml .drone.yml Jenkinsfile
    azure-pipelines.yml bitbucket-pipelines.yml
    .husky/ .githooks/ .pre-commit-config.yaml lefthook.* .lefthook* .lintstagedrc*
""")
TEST_NAMES = _matching("""
    test_*.py *_test.* *_spec.rb *.test.* *.spec.* *Test.java *Tests.cs tests.py
""")
# Rust keeps tests in any source file.
TESTS = TEST_NAMES + _matching("conftest.py test/ tests/ spec/ __tests__/ *.rs")
