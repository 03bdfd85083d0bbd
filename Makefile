PINNED_CLIENT := 2.1.358
CLIENT_VERSION := $(PINNED_CLIENT)
LINT_VERSION := v2.12.2

# "make e2e CLIENT_VERSION=x.y.z" installs that version beside the pinned one.
CLIENT_DIR := build/client$(addprefix -,$(filter-out $(PINNED_CLIENT),$(CLIENT_VERSION)))
CLIENT := $(CLIENT_DIR)/$(CLIENT_VERSION)
export SWARPH_TEST_CLIENT := $(CLIENT_DIR)/node_modules/.bin/claude
LINT := build/lint-$(LINT_VERSION)/golangci-lint

.PHONY: build test lint e2e drill vm bench demo dist

build:
	scripts/build.sh "$(CURDIR)/build/swarph"

test:
	go run ./internal/test/summary ./...

lint: $(LINT)
	@unformatted=$$(gofmt -l $$(go list -tags e2e -f '{{.Dir}}' ./...)); test -z "$$unformatted" || { echo "needs gofmt: $$unformatted"; exit 1; }
	go vet -tags e2e ./...
	GOOS=darwin GOARCH=arm64 go vet -tags e2e ./...
	$(LINT) run
	shellcheck install.sh scripts/*.sh testdata/*.sh internal/test/vm/image.sh .ci/run

e2e: $(CLIENT)
	go test -tags e2e -count=1 -parallel 3 -timeout 30m -exec "'$(CURDIR)/scripts/isolate.sh'" ./internal/test/e2e $(ARGS)

drill: $(CLIENT)
	go test -tags e2e -v -count=1 -timeout 0 -run TestDrill -exec "'$(CURDIR)/scripts/isolate.sh'" ./internal/test/drill \
		-seed $(or $(SEED),1) $(if $(ROUNDS),-rounds $(ROUNDS)) $(if $(CELLS),-cells $(CELLS)) $(if $(EPISODES),-episodes $(EPISODES))

vm: $(CLIENT) build/vm/root.img
	go test -tags e2e -v -count=1 -timeout 0 -exec "'$(CURDIR)/scripts/isolate.sh'" ./internal/test/vm \
		$(if $(SCENES),-scenes $(SCENES)) $(if $(CPUS),-cpus $(CPUS)) \
		$(if $(SWARPH),-swarph $(abspath $(SWARPH))) $(if $(SETUP),-setup $(abspath $(SETUP)))

build/vm/root.img:
	internal/test/vm/image.sh build/vm

bench: $(CLIENT)
	go test -run '^$$' -bench . -benchtime 1x -timeout 60m -exec "'$(CURDIR)/scripts/isolate.sh'" ./internal/test/bench $(ARGS)
	go test -count=1 -v -run 'TestAPass(Reads|Lists)|TestRemoteReads' ./internal/watchdog/... ./internal/fleet

demo: build
	@scripts/demo.sh "$(CURDIR)/build/swarph"

dist:
	scripts/dist.sh

$(CLIENT):
	npm install --no-audit --no-fund --prefix $(CLIENT_DIR) @anthropic-ai/claude-code@$(CLIENT_VERSION)
	touch $@

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
