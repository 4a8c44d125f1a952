(package (full_ident) @target) @package
(import path: (_) @source) @load
[(message (message_name (_) @target)) (enum (enum_name (_) @target))] @class
(service (service_name (_) @target)) @interface
(rpc (rpc_name (_) @target)) @function
(message_or_enum_type) @quoted
