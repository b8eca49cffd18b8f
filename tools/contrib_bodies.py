"""The function bodies of the runtime's own operators, which no package exposes, for generate_bodies.py.

They are the same in every release. src/optimize/bodies/recipe.rs describes the text.
"""

CONTRIB = {
    "LayerNormalization": """
        inputs x scale bias
        outputs y mean inverse
        default axis i:-1
        default epsilon f:1e-05
        default stash_type i:1
        fact stash_type 1 11
        fact elem1 float double float16 bfloat16
        fact input2 no yes
        fact output1 no yes
        fact output2 no yes
        fact axis - 0 *
        stash_type=1 | Constant epsilon - t:float::@epsilon
        stash_type=11 | Constant epsilon - t:double::@epsilon
        | Constant start - t:int64:1:0
        | Constant axis - t:int64:1:@axis
        | Shape sizes x
        | Size rank sizes
        | Slice outer sizes,start,axis
        axis=* | Sub inner rank,axis
        axis=-,0 | Neg inner axis
        | ConstantOfShape ones inner value=t:int64:1:1
        | Concat reduced outer,ones axis=i:0
        | Flatten matrix x axis=@axis
        | Cast rows matrix to=@stash_type
        | ReduceMean centre rows axes=is:1
        | Mul squares rows,rows
        | ReduceMean moment squares axes=is:1
        | Mul offset centre,centre
        | Sub variance moment,offset
        | Add padded variance,epsilon
        | Sqrt spread padded
        | Sub centred rows,centre
        | Div unit centred,spread
        elem1=float | Cast narrow unit to=i:1
        elem1=float16 | Cast narrow unit to=i:10
        elem1=double | Cast narrow unit to=i:11
        elem1=bfloat16 | Cast narrow unit to=i:16
        | Flatten scale_row scale axis=i:0
        | Mul scaled narrow,scale_row
        input2=yes | Flatten bias_row bias axis=i:0
        input2=yes | Add shifted scaled,bias_row
        input2=no | Identity shifted scaled
        | Reshape y shifted,sizes
        | Reciprocal sharpness spread
        output1=yes | Reshape mean centre,reduced
        output2=yes | Reshape inverse sharpness,reduced""",
    "MsFastGelu": """
        inputs x bias
        outputs y
        fact input1 no yes
        input1=no | Identity z x
        input1=yes | Add z x,bias
        | Constant half - t:elem0::0.5
        | Constant linear - t:elem0::0.797885
        | Constant cubic - t:elem0::0.035677
        | Constant one - t:elem0::1
        | Mul square z,z
        | Mul scaled cubic,square
        | Add factor linear,scaled
        | Mul argument z,factor
        | Tanh tanh argument
        | Add gate one,tanh
        | Mul twice z,gate
        | Mul y half,twice""",
    "MsGelu": """
        inputs x
        outputs y
        | Constant half - t:elem0::0.5
        | Constant one - t:elem0::1
        | Constant root - t:elem0::0.7071067811865476
        | Mul argument root,x
        | Erf erf argument
        | Add twice erf,one
        | Mul gate twice,half
        | Mul y x,gate""",
    "MsQuickGelu": """
        inputs x
        outputs y
        default alpha f:1.702
        | Constant alpha - t:elem0::@alpha
        | Mul argument alpha,x
        | Sigmoid gate argument
        | Mul y x,gate""",
}
