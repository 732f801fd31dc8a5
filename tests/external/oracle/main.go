// The oracle gives the verdicts of one Kubernetes version's own validation code, with no server and no etcd.
// build.sh builds it against that version of k8s.io/apiextensions-apiserver.
//
// Each line of standard input is a question, and the line of standard output with the same number is its answer.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"reflect"
	"runtime/debug"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/warning"
)

// A question asks whether a CRD can be created and, if so, what becomes of some writes under it.
type question struct {
	CRD    json.RawMessage `json:"crd"`
	Writes []write         `json:"writes"`
}

// A write creates an object, or replaces the stored one if there is one.
type write struct {
	Object json.RawMessage `json:"object"`
	Stored json.RawMessage `json:"stored"`
	// ToStatus sends the object to the status subresource.
	ToStatus bool `json:"toStatus"`
	// WantsCost asks what the CEL rules cost when the object is created.
	WantsCost bool `json:"wantsCost"`
}

type answer struct {
	verdict
	// Writes is empty if the CRD is refused.
	Writes []verdict `json:"writes"`
}

type verdict struct {
	// Refusal is empty if the request succeeds.
	Refusal string `json:"refusal"`
	// Causes are the parts of a refusal of an invalid object, each with its field.
	Causes   []string `json:"causes,omitempty"`
	Cost     int64    `json:"cost,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Pruned has the paths that strict field validation would object to.
	Pruned []string `json:"pruned,omitempty"`
	// Object is a resource as it is after validation.
	Object map[string]any `json:"object,omitempty"`
}

// AddWarning makes a verdict the recorder of its request's warnings.
func (v *verdict) AddWarning(_, text string) {
	v.Warnings = append(v.Warnings, text)
}

// judge runs one request. The server answers a panic with an error too.
func judge(serve func(context.Context, *verdict) error) (v verdict) {
	defer func() {
		if reason := recover(); reason != nil {
			v.Refusal = fmt.Sprint("panic: ", reason)
		}
	}()
	if err := serve(warning.WithWarningRecorder(context.Background(), &v), &v); err != nil {
		v.Refusal, v.Object = err.Error(), nil
		var status *apierrors.StatusError
		if errors.As(err, &status) && status.ErrStatus.Details != nil {
			for _, cause := range status.ErrStatus.Details.Causes {
				v.Causes = append(v.Causes, cause.Field+": "+cause.Message)
			}
		}
	}
	return v
}

func main() {
	// Most of the time would otherwise go to collecting the garbage of CEL's parser.
	debug.SetGCPercent(800)
	scheme := runtime.NewScheme()
	install.Install(scheme)
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDecoder()
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var q question
		if err := input.Decode(&q); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if err := output.Encode(ask(q, scheme, decoder)); err != nil {
			log.Fatal(err)
		}
	}
}

func ask(q question, scheme *runtime.Scheme, decoder runtime.Decoder) answer {
	crd := &apiextensions.CustomResourceDefinition{}
	a := answer{Writes: []verdict{}}
	a.verdict = judge(func(ctx context.Context, _ *verdict) error {
		if _, _, err := decoder.Decode(q.CRD, nil, crd); err != nil {
			return err
		}
		return create(request.WithNamespace(ctx, ""), customresourcedefinition.NewStrategy(scheme), crd)
	})
	if a.Refusal != "" {
		return a
	}
	served := servedCRD{crd: crd, versions: map[string]*servedVersion{}}
	for _, w := range q.Writes {
		a.Writes = append(a.Writes, judge(func(ctx context.Context, v *verdict) error { return served.write(ctx, w, v) }))
	}
	return a
}

type object interface {
	metav1.Object
	runtime.Object
}

func create(ctx context.Context, strategy rest.RESTCreateStrategy, created object) error {
	rest.WipeObjectMetaSystemFields(created)
	rest.FillObjectMetaSystemFields(created)
	if created.GetName() == "" && created.GetGenerateName() != "" {
		created.SetName(strategy.GenerateName(created.GetGenerateName()))
	}
	// The server's field manager writes these afresh.
	created.SetManagedFields(nil)
	return rest.BeforeCreate(strategy, ctx, created)
}

// servedCRD prepares each version of a CRD on first use.
type servedCRD struct {
	crd      *apiextensions.CustomResourceDefinition
	versions map[string]*servedVersion
}

type servedVersion struct {
	schema   *schema.Structural
	strategy rest.RESTCreateUpdateStrategy
	ofStatus rest.RESTUpdateStrategy
}

func (s servedCRD) write(ctx context.Context, w write, v *verdict) error {
	written, pruned, err := s.decode(w.Object, fromClient)
	if err != nil {
		return err
	}
	version := written.GroupVersionKind().Version
	if !apiextensions.HasServedCRDVersion(s.crd, version) {
		return fmt.Errorf("the version %q is not served", version)
	}
	strategy := s.versions[version].strategy
	namespace := ""
	if strategy.NamespaceScoped() {
		if namespace = written.GetNamespace(); namespace == "" {
			namespace = metav1.NamespaceDefault
		}
	}
	ctx = request.WithNamespace(ctx, namespace)
	v.Pruned, v.Object = pruned, written.Object
	if w.WantsCost {
		structural := s.versions[version].schema
		rules := cel.NewValidator(structural, true, celconfig.PerCallLimit)
		_, left := rules.Validate(ctx, nil, structural, written.Object, nil, celconfig.RuntimeCELCostBudget)
		v.Cost = celconfig.RuntimeCELCostBudget - left
	}
	if len(w.Stored) == 0 || string(w.Stored) == "null" {
		return create(ctx, strategy, written)
	}

	stored, _, err := s.decode(w.Stored, fromStorage)
	if err != nil {
		return err
	}
	// Without a webhook, a conversion renames the version and prunes by its schema.
	stored.SetAPIVersion(written.GetAPIVersion())
	if _, err := coerce(stored, s.versions[version].schema, fromStorage); err != nil {
		return err
	}
	rest.FillObjectMetaSystemFields(stored)
	stored.SetNamespace(namespace)
	stored.SetGeneration(1)
	stored.SetResourceVersion("1")
	written.SetResourceVersion("1")
	written.SetUID(stored.GetUID())
	written.SetManagedFields(nil)
	if w.ToStatus {
		err := rest.BeforeUpdate(s.versions[version].ofStatus, ctx, written, stored)
		v.Object = written.Object
		return err
	}
	return rest.BeforeUpdate(strategy, ctx, written, stored)
}

type origin int

const (
	fromClient origin = iota
	// Malformed metadata is dropped from an object in storage, where a client's is refused.
	fromStorage
)

// decode reads an object, and prunes and defaults it by the schema of its own version.
func (s servedCRD) decode(data []byte, from origin) (*unstructured.Unstructured, []string, error) {
	decoded := &unstructured.Unstructured{}
	if err := decoded.UnmarshalJSON(data); err != nil {
		return nil, nil, err
	}
	name := decoded.GroupVersionKind().Version
	if s.versions[name] == nil {
		version, err := serve(s.crd, name)
		if err != nil {
			return nil, nil, err
		}
		s.versions[name] = version
	}
	pruned, err := coerce(decoded, s.versions[name].schema, from)
	if err != nil {
		return nil, nil, err
	}
	defaulting.Default(decoded.Object, s.versions[name].schema)
	return decoded, pruned, nil
}

// coerce returns the paths of the fields that it removed. The server's own function for this is not exported.
func coerce(u *unstructured.Unstructured, s *schema.Structural, from origin) ([]string, error) {
	lenient := from == fromStorage
	metadata, hasMetadata, pruned, err := objectmeta.GetObjectMetaWithOptions(u.Object,
		objectmeta.ObjectMetaOptions{DropMalformedFields: lenient, ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, err
	}
	tracked := schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	pruned = append(pruned, pruning.PruneWithOptions(u.Object, s, true, tracked)...)
	defaulting.PruneNonNullableNullsWithoutDefaults(u.Object, s)
	fault, embedded := objectmeta.CoerceWithOptions(nil, u.Object, s, false,
		objectmeta.CoerceOptions{DropInvalidFields: lenient, ReturnUnknownFieldPaths: true})
	if fault != nil {
		return nil, fault
	}
	if hasMetadata {
		err = objectmeta.SetObjectMeta(u.Object, metadata)
	}
	return append(pruned, embedded...), err
}

func serve(crd *apiextensions.CustomResourceDefinition, name string) (*servedVersion, error) {
	holder, err := apiextensions.GetSchemaForVersion(crd, name)
	if err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(holder.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	structural = structural.DeepCopy()
	if err := defaulting.PruneDefaults(structural); err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(holder.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	subresources, err := apiextensions.GetSubresourcesForVersion(crd, name)
	if err != nil {
		return nil, err
	}
	if subresources == nil {
		subresources = &apiextensions.CustomResourceSubresources{}
	}
	kind := metav1.SchemeGroupVersion.WithKind(crd.Spec.Names.Kind)
	kind.Group, kind.Version = crd.Spec.Group, name
	isNamespaced := crd.Spec.Scope == apiextensions.NamespaceScoped
	typer := crdserverscheme.NewUnstructuredObjectTyper()
	var statusValidator any
	if status, ok := holder.OpenAPIV3Schema.Properties["status"]; ok {
		if statusValidator, _, err = validation.NewSchemaValidator(&status); err != nil {
			return nil, err
		}
	}
	strategy := call(customresource.NewStrategy,
		typer, isNamespaced, kind, validator, statusValidator, structural, subresources.Status, subresources.Scale)
	return &servedVersion{
		schema:   structural,
		strategy: strategy.(rest.RESTCreateUpdateStrategy),
		ofStatus: call(customresource.NewStatusStrategy, strategy).(rest.RESTUpdateStrategy),
	}, nil
}

// call passes zero values for the parameters that are nil or left out, since later versions have added some.
func call(function any, arguments ...any) any {
	callee := reflect.ValueOf(function)
	values := make([]reflect.Value, callee.Type().NumIn())
	for index := range values {
		values[index] = reflect.Zero(callee.Type().In(index))
		if index < len(arguments) && arguments[index] != nil {
			values[index] = reflect.ValueOf(arguments[index])
		}
	}
	return callee.Call(values)[0].Interface()
}
