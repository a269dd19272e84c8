#include "transforms/lines.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static void place_builder(Ir *ir, unsigned line, unsigned column, LLVMMetadataRef scope) {
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMDIBuilderCreateDebugLocation(ir->context, line, column, scope, NULL));
}

/* LLVM-C cannot add a function to an existing compile unit, so each has its own. */
void describe_like(Ir *ir, LLVMValueRef model) {
    LLVMMetadataRef original = LLVMGetSubprogram(model);
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    if (!original)
        return;
    LLVMDIBuilderRef builder = LLVMCreateDIBuilder(ir->module);
    LLVMMetadataRef file = LLVMDIScopeGetFile(original);
    LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageC, file, "Ocelot", strlen("Ocelot"), true, "", 0, 0,
                                   "", 0, LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
    const char *name = ir_name(ir_current_function(ir));
    unsigned line = LLVMDISubprogramGetLine(original);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
    LLVMMetadataRef function = LLVMDIBuilderCreateFunction(builder, file, name, strlen(name), "", 0, file, line, type,
                                                           true, true, line, LLVMDIFlagZero, true);
    LLVMDIBuilderFinalize(builder);
    LLVMDisposeDIBuilder(builder);
    LLVMSetSubprogram(ir_current_function(ir), function);
    place_builder(ir, line, 0, function);
}

void take_first_line(Ir *ir) {
    LLVMMetadataRef function = LLVMGetSubprogram(ir_current_function(ir));
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    if (function)
        place_builder(ir, LLVMDISubprogramGetLine(function), 0, function);
}

void take_line_of(Ir *ir, LLVMValueRef inst) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(inst), scope = LLVMGetSubprogram(ir_current_function(ir));
    if (!location || !scope)
        return;
    LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
    if (file != LLVMDIScopeGetFile(scope)) {
        LLVMDIBuilderRef builder = LLVMCreateDIBuilder(ir->module);
        scope = LLVMDIBuilderCreateLexicalBlockFile(builder, scope, file, 0);
        LLVMDisposeDIBuilder(builder);
    }
    place_builder(ir, LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location), scope);
}
